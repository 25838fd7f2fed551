# A home assistant with look-alike intents. The sentences are model-written.
version: "3.1"
nlu:
- intent: lights_on
  examples: |
    - turn on the [kitchen](room) lights
    - lights on please
    - it's too dark in here
    - switch the lamp on
- intent: lights_off
  examples: |
    - turn off the [kitchen](room) lights
    - lights off please
    - lights out
    - switch the lamp off
- intent: lights_dim
  examples: |
    - dim the lights
    - lower the lamps a bit
    - these lights are too bright
    - make it cosier in here
- intent: lights_brighten
  examples: |
    - brighten the lights
    - turn the lamps up a bit
    - I need more light
    - make the room brighter
- intent: heating_up
  examples: |
    - turn the heating up
    - I'm cold
    - make it warmer
    - raise the thermostat two degrees
- intent: heating_down
  examples: |
    - turn the heating down
    - I'm too hot
    - make it cooler
    - lower the thermostat two degrees
- intent: room_temperature
  examples: |
    - how warm is it in here
    - what's the temperature indoors
    - what does the thermostat say
    - how cold is the [bedroom](room)
- intent: weather
  examples: |
    - what's the weather like
    - will it rain tomorrow
    - how cold is it outside
    - do I need an umbrella
- intent: door_lock
  examples: |
    - lock the front door
    - lock up for the night
    - secure the back door
    - bolt the door
- intent: door_unlock
  examples: |
    - unlock the front door
    - let the guests in
    - open the back door
    - unbolt the door
- intent: door_status
  examples: |
    - is the front door locked
    - did I lock up
    - are any doors open
    - check the back door
- intent: blinds_open
  examples: |
    - open the blinds
    - raise the shades
    - let some daylight in
    - blinds up
- intent: blinds_close
  examples: |
    - close the blinds
    - lower the shades
    - block out the sun
    - blinds down
- intent: music_play
  examples: |
    - play some [jazz](genre)
    - put on a song
    - I'd like some music
    - start my running playlist
- intent: music_pause
  examples: |
    - pause the music
    - stop playing
    - hold the song a moment
    - music off
- intent: music_next
  examples: |
    - next song
    - skip this track
    - play something else
    - I don't like this one
- intent: volume_up
  examples: |
    - turn it up
    - louder please
    - raise the volume
    - I can't hear it
- intent: volume_down
  examples: |
    - turn it down
    - quieter please
    - lower the volume
    - that's too loud
- intent: timer_set
  examples: |
    - set a timer for [ten minutes](duration)
    - start a countdown
    - tell me when half an hour is up
    - time the eggs
- intent: timer_cancel
  examples: |
    - cancel the timer
    - stop the countdown
    - forget that timer
    - I don't need the timer now
- intent: alarm_set
  examples: |
    - wake me at [seven](time)
    - set an alarm for tomorrow
    - I need to be up by six
    - alarm at half past eight
- intent: shopping_add
  examples: |
    - add [milk](item) to the shopping list
    - we need eggs
    - put bread on my list
    - remind me to buy coffee
- intent: shopping_read
  examples: |
    - what's on the shopping list
    - read me my list
    - what do we need to buy
    - is butter on the list
- intent: yes
  examples: |
    - yes
    - sure
    - go ahead
    - that's right
- intent: no
  examples: |
    - no
    - not now
    - don't do that
    - that's wrong
