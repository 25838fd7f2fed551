# A home assistant with look-alike intents. The sentences are model-written.
version: "3.1"
nlu:
- intent: lights_on
  examples: |
    - turn on the [kitchen](room) lights
    - lights on please
    - it's too dark in here
    - switch the lamp on in the [living room](room)
    - put the [bedroom](room) light on
- intent: lights_off
  examples: |
    - turn off the [kitchen](room) lights
    - lights off please
    - lights out
    - switch the lamp off in the [study](room)
    - turn the [bathroom](room) light off
- intent: lights_dim
  examples: |
    - dim the lights
    - dim the [bedroom](room) lights to [thirty percent](level)
    - lower the lamps a bit
    - these lights are too bright
    - make it cosier in here
- intent: lights_brighten
  examples: |
    - brighten the lights
    - turn the lamps up a bit
    - I need more light
    - make the room brighter
    - brighten the [kitchen](room) to [80%](level)
- intent: heating_up
  examples: |
    - turn the heating up
    - I'm cold
    - make it warmer
    - raise the thermostat [two](number) degrees
- intent: heating_down
  examples: |
    - turn the heating down
    - I'm too hot
    - make it cooler
    - lower the thermostat [two](number) degrees
- intent: room_temperature
  examples: |
    - how warm is it in here
    - what's the temperature indoors
    - what does the thermostat say
    - how cold is the [bedroom](room)
- intent: weather
  examples: |
    - what's the weather like
    - will it rain [tomorrow](date)
    - how cold is it outside
    - do I need an umbrella
- intent: door_lock
  examples: |
    - lock the [front](door) door
    - lock up for the night
    - secure the [back](door) door
    - bolt the door
- intent: door_unlock
  examples: |
    - unlock the [front](door) door
    - let the guests in
    - open the [back](door) door
    - unbolt the door
- intent: door_status
  examples: |
    - is the [front](door) door locked
    - did I lock up
    - are any doors open
    - check the [back](door) door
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
    - play [Yellow Submarine](song)
    - play [Hey Jude](song) by [the Beatles](artist)
    - put on [Walking on Sunshine](song)
    - I want to hear [Respect](song) by [Aretha Franklin](artist)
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
    - tell me when [half an hour](duration) is up
    - time the eggs for [4 minutes](duration)
- intent: timer_cancel
  examples: |
    - cancel the timer
    - stop the countdown
    - forget that timer
    - I don't need the timer now
- intent: alarm_set
  examples: |
    - wake me at [seven](time)
    - set an alarm for [tomorrow](date)
    - I need to be up by [6:15 am](time)
    - alarm at [half past eight](time)
- intent: shopping_add
  examples: |
    - add [milk](item) to the shopping list
    - we need [eggs](item)
    - put [brown bread](item) on my list
    - remind me to buy [washing powder](item)
- intent: shopping_read
  examples: |
    - what's on the shopping list
    - read me my list
    - what do we need to buy
    - is [butter](item) on the list
- intent: message_send
  examples: |
    - text [mum](contact) that [dinner is ready](message)
    - tell [Anna](contact) [I will be late](message)
    - send a message to [Bob Miller](contact)
    - message [Sam](contact) saying [see you soon](message)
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
- lookup: room
  examples: |
    - bathroom
    - bedroom
    - hallway
    - kitchen
    - living room
    - porch
    - study
- synonym: hallway
  examples: |
    - hall
    - corridor
