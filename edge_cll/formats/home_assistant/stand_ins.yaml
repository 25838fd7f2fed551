# Words that stand in for the lists which a file of templates leaves open. They are model-written.
# They go into training examples only, and never into a slot's list.

# Devices, by their domain
names:
  light: >-
    desk lamp, ceiling light, chandelier, LED strip, floor lamp, night light, spotlights, sconces,
    bedside lamp, Hue Go, mirror light, pendant, fairy lights, left lamp, downlights, globe,
    vanity lights, salt lamp, uplighter, under cabinet lights, Nanoleaf, neon sign, big light,
    corner lamp, island pendants, track lighting, Govee strip, floodlight, tripod lamp, bulb 3
  switch: >-
    coffee maker, kettle, smart plug, printer, heater, pump, dehumidifier, charger, Christmas tree,
    iron, socket 2, electric blanket, aquarium, sprinklers, toaster, monitor,
    espresso machine, boiler, router, hot tub, fountain, diffuser, extension lead, freezer plug
  fan: >-
    ceiling fan, desk fan, extractor, air purifier, box fan, Dyson, cooker hood, ventilation,
    pedestal fan, Vornado, exhaust fan, Levoit
  media_player: >-
    TV, Sonos, stereo, soundbar, Chromecast, radio, big speaker, Apple TV, receiver, Roku, HomePod,
    smart display, Samsung TV, Echo Dot, Kodi, record player, Nest Mini, telly, amplifier, Xbox,
    shelf speakers, Shield, Yamaha, boombox
  input_boolean: guest mode, holiday mode, do not disturb, sleep mode
  climate: thermostat, air conditioner, heat pump, radiator, AC, Nest, heating, mini split, Tado, Daikin
  cover: >-
    left blind, skylight, roller shade, side gate, big window, sunshade, carport door, Velux,
    patio door, blackout curtain
  valve: water valve, main valve, gas supply, irrigation, stopcock, drip line
  lock: front door, side door, deadbolt, door, Yale lock, gate, cellar door, garage door
  scene: movie night, relax, dinner time, sunset, concentrate, party, romantic, early morning
  script: bedtime routine, good night, leaving home, wake up routine, feed the fish, welcome
  button: restart, doorbell chime, garage opener, reset filter, buzzer
  input_button: reset counter, panic, dinner bell
  sensor: >-
    humidity, power usage, phone battery, air quality, outside temperature, solar output,
    CO2 level, washing machine, water meter
  binary_sensor: >-
    motion sensor, window sensor, mailbox, leak detector, fridge door, smoke alarm, doormat,
    presence sensor, cat flap
  person: Anna, John, Maria, dad, Oliver, Mei, grandma, Sam
  todo: >-
    chores, to do, packing, work tasks, errands, wish, weekend jobs, holiday,
    reading, hardware store, gardening, Christmas, homework, repairs, party, moving,
    bucket, school supplies, renovation, household, travel, projects, office, hiking, maintenance, gift ideas, car, wedding
  vacuum: Roomba, robot vacuum, Roborock, vacuum, Dusty, robovac, hoover, Deebot, Neato, Rosie
  lawn_mower: Automower, Landroid, Luba, Shaun, robot mower, Gardena, Navimow
  weather: London, Berlin, home forecast, Seattle, lake house, San Diego

lists:
  area: >-
    kitchen, living room, bedroom, bathroom, office, hallway, garage, dining room, garden, study,
    master bedroom, guest room, porch, laundry room, kids room, lounge, den, patio, attic, entrance,
    Tom's room, back yard, gym, pantry, cellar, sunroom, balcony, foyer, mudroom, stairs, driveway,
    family room, games room, spare room, en suite, corridor, closet, studio, deck, veranda, toilet,
    home cinema, parlour, greenhouse, barn, loft, front yard, Zoe's room, nook, wine cellar, annexe,
    dressing room, courtyard, porch steps, lobby, man cave, scullery, pool house, cloakroom, hall
  floor: >-
    upstairs, downstairs, ground floor, first floor, basement, second floor, main level, upper,
    lower level, third floor
  zone: home, work, school, gym, supermarket, office, university, airport
  timer: >-
    pizza, pasta, eggs, tea, laundry, oven, nap, workout, baked potatoes, bread, homework, rice,
    turkey, meditation, cookies, screen time, soup, plank, parking, lasagne, break, steak
  command: >-
    turn off the hallway lights, turn on the desk fan, close the study shades, lock the side door,
    pause the radio, switch off the TV, start the Roomba, turn on the porch lights, play the news,
    turn the heater off, open the skylight, dim the chandelier, switch on the kettle, run the pump,
    mute the soundbar, activate movie night, set the thermostat to 18, shut the water valve
  item: >-
    milk, eggs, toilet paper, bananas, olive oil, batteries, dog food, a loaf of bread, coffee,
    dish soap, two lemons, cheddar cheese, apples, bin bags, shampoo, frozen peas, tin foil,
    light bulbs, chicken breasts, sugar, paper towels, red wine, fabric softener, crisps, garlic,
    sparkling water, cat litter, baking powder, a dozen rolls, hand cream, ketchup
  task: >-
    call the dentist, take out the trash, pay the rent, water the plants, sunscreen,
    book a haircut, fix the shelf, laundry, buy stamps, passport, clean the gutters,
    wood screws, email the landlord, phone charger, wash the car, return the parcel, candles,
    pick up the kids, walking boots, cancel the subscription, sort the receipts, duct tape,
    change the filter, birthday card, sign the form, order new tyres, swimsuit, plan the trip,
    bleed the radiators, replace the bulb, tighten the tap, defrost the freezer, trim the hedge,
    seal the bath, pump up the bike, test the alarm, wood glue, extension cable, mend the curtain,
    empty the shed, measure the window, wrap the presents, lay the carpet, sew the button,
    update the router, fill the feeder, masking tape, first aid kit, polish the table, iron shirts,
    fit the handle, back up the laptop, rake the leaves, spare fuses, lock washers, air mattress
  message: >-
    dinner is ready, it is time to leave, the taxi is here, everyone come downstairs,
    I will be home late, the movie is starting, time for bed, someone is at the door,
    breakfast in five minutes, I need help with the bags, the bus leaves at eight,
    please tidy your rooms, happy birthday, we are going to the park in a bit
  media: >-
    the Beatles, jazz, Taylor Swift, Bohemian Rhapsody, some classical music, Abbey Road, the news,
    my workout mix, Miles Davis, Star Wars, lofi beats, Dancing Queen, rain sounds, Coldplay,
    eighties rock, The Office, Bob Marley, Hotel California, smooth piano, Back to Black, Mozart,
    hip hop, Toy Story, BBC World Service, Here Comes the Sun, relaxing music, Beyonce, Serial
  person: Anna, John, Maria, dad, Oliver, Mei, grandma, Sam Miller
  place: London, Berlin, the station, New York, work, the city centre, Tokyo, Baker Street
  time: 7 am, half past six, noon, tomorrow morning, ten minutes, Friday, 9:15, an hour
  anything: >-
    blue notebook, Paris, the dentist on Monday, apples, Anna, summer holiday, winter tyres,
    chicken curry, my keys, project Apollo, the old bridge, tennis, a birthday present

# The words in a wildcard's name that ask for one of the lists above
like:
  area: room
  timer: timer_name
  command: timer_command, action
  item: shopping_list_item, product, food, ingredient, grocery
  task: todo_list_item, todo, chore, reminder
  message: text, note, announcement
  media: search_query, song, track, album, artist, playlist, movie, show, title, station, podcast
  person: user, contact, who
  place: city, location, destination, country
  time: date, day, duration, when
