"""The slot types that Alexa, Dialogflow and Snips bring themselves, and values to stand for them.

The values are model-written. They fill the blanks in phrases, and never join a slot's list.
"""

import re
from typing import NamedTuple

_PREFIX = re.compile(r"(?:AMAZON\.|sys\.|snips/)(.+)")


class BuiltinType(NamedTuple):
    """`type` is ours. With `is_unresolved`, the assistant gives a value where we give the words."""

    type: str
    values: tuple[str, ...]
    is_unresolved: bool = False


def _of(type: str, values: str, is_unresolved: bool = False) -> BuiltinType:
    return BuiltinType(type, tuple(values.split(", ")), is_unresolved)


def _text(values: str) -> BuiltinType:
    return _of("text", values)


def _unresolved(values: str) -> BuiltinType:
    return _of("text", values, is_unresolved=True)


FREE_TEXT = _text(
    "green tea, the history of glass, wooden boats, how bees find flowers, paper and string, "
    "winter gardens, a long way round, old maps of the coast, copper, the small print"
)
# For a type of which nothing is known. Most of those are lists of names.
UNKNOWN = _text("Blue Harbor, Aurora, North Star, Maple, The Silver Fox, Juniper Hill, Orion")

# Each key holds names of types, in lower case and without their prefix and punctuation.
_TYPES = {
    "number cardinal numberinteger": _of(
        "number", "two, 15, seven, forty, 3, twenty five, 100, twelve, 8, sixty, five"
    ),
    "percentage": _of("number", "ten percent, 50%, 25 percent, eighty percent, 5%"),
    "ordinal": _of("ordinal", "first, third, 2nd, tenth, fifth, 21st, fourth"),
    "duration": _of(
        "duration",
        "ten minutes, an hour, 30 seconds, two hours, half an hour, 45 minutes, three days",
    ),
    "time": _of("time", "7 am, noon, half past six, 9:15 pm, ten o'clock, five thirty, 18:00"),
    "date": _of("date", "tomorrow, Friday, March 3rd, today, next Monday, June 12th"),
    "datetime": _unresolved("tomorrow, tonight, Friday at noon, next week, today at 5 pm"),
    "dateperiod": _unresolved("next week, this weekend, April, last month, this year"),
    "timeperiod": _unresolved("this morning, the afternoon, tonight, from 2 to 4 pm"),
    "temperature": _unresolved("20 degrees, 68 degrees Fahrenheit, five degrees, 18 Celsius"),
    "amountofmoney unitcurrency": _unresolved("ten dollars, $25, 300 euros, five pounds"),
    "unitlength": _unresolved("two miles, 30 cm, five meters, 12 feet"),
    "unitweight": _unresolved("two kilos, 500 grams, ten pounds, 8 ounces"),
    "unitvolume": _unresolved("two liters, 250 ml, a gallon, three pints"),
    "age": _unresolved("five years old, 30 years old, 18 months old"),
    "fourdigitnumber": _text("1984, 2050, four seven one two, 0316, 7700"),
    "numbersequence zipcode": _text("10115, 94040, 30301, 60614, 02139"),
    "phonenumber": _text("555 0142, 202 555 0175, 555 0199, 415 555 0108"),
    "email": _text("info@example.com, sales@example.org, me@example.net"),
    "url": _text("example.com, www.example.org, example.net/news"),
    "searchquery literal any": FREE_TEXT,
    "city uscity gbcity europecity decity atcity geocity geocityus geocitygb geocapital": _text(
        "Boston, London, San Diego, Paris, Leeds, New York, Tokyo, Denver, Cape Town, Madrid"
    ),
    "country geocountry": _text("France, Japan, Brazil, New Zealand, Kenya, Canada, India"),
    "usstate region gbregion deregion atregion administrativearea geostate geostateus": _text(
        "Texas, Ohio, New Mexico, Kent, Oregon, Bavaria, North Carolina"
    ),
    "streetaddress postaladdress address location": _text(
        "12 Mill Lane, 400 Main Street, 7 Park Avenue, 85 Station Road"
    ),
    "streetname": _text("Mill Lane, Main Street, Park Avenue, Station Road"),
    "airport": _text("Heathrow, JFK, Schiphol, O'Hare, Changi"),
    "firstname usfirstname gbfirstname defirstname givenname": _text(
        "Anna, James, Priya, Omar, Lucy, Wei, Carlos, Emma"
    ),
    "lastname": _text("Smith, Garcia, Patel, Chen, Okafor, Miller"),
    "person actor author artist athlete director professional": _text(
        "Anna Miller, James Chen, Priya Patel, Omar, Lucy Garcia, Carlos"
    ),
    "musician musicgroup musicartist": _text("Queen, Nina Simone, the Beatles, Adele, Miles Davis"),
    "musicrecording musicalbum musictrack musiccreativeworktype": _text(
        "Yesterday, Blue Train, Purple Rain, Jolene, Here Comes the Sun"
    ),
    "genre musicgenre": _text("jazz, rock, classical, hip hop, folk, blues"),
    "movie tvseries book": _text("Casablanca, The Hobbit, Jaws, Little Women, Star Trek"),
    "color": _text("red, blue, dark green, yellow, white, purple, orange"),
    "dayofweek": _text("Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday"),
    "month": _text("January, March, May, July, October, December"),
    "language": _text("French, Spanish, German, Japanese, Hindi, Arabic"),
    "currencyname": _text("dollars, euros, yen, pounds, rupees"),
    "room": _text("kitchen, living room, bedroom, garage, office, hallway"),
    "animal": _text("dog, cat, horse, polar bear, owl, rabbit"),
    "food dessert": _text("pizza, apples, fried rice, soup, cheesecake, bread"),
    "drink": _text("coffee, orange juice, water, lemonade, green tea"),
    "sport": _text("tennis, football, swimming, basketball, cricket"),
}
_BY_NAME = {name: known for names, known in _TYPES.items() for name in names.split()}


def find_builtin(name: str) -> BuiltinType | None:
    """Return what is known of a type such as `AMAZON.NUMBER`, or None if it is the user's own."""
    if builtin := _PREFIX.fullmatch(name):
        return _BY_NAME.get(re.sub(r"[\W_]", "", builtin[1].lower()), UNKNOWN)
    return None
