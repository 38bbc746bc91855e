"""A small help centre for an imaginary island ferry."""

from typing import NamedTuple


class Article(NamedTuple):
    id: str
    text: str
    question: str
    answer: str


ARTICLES = [
    Article(
        "first-sailing",
        "On weekdays the first ferry leaves the north pier at 6:40. At weekends it leaves an hour "
        "later, and the crossing takes fifty minutes.",
        "When does the first ferry leave on weekdays?",
        "The first ferry leaves the north pier at 6:40 on weekdays.",
    ),
    Article(
        "last-sailing",
        "The last boat back from the island departs at 22:15 in summer and at 19:30 from October "
        "to March. Nothing runs overnight.",
        "What time is the last boat back from the island?",
        "It departs at 22:15 in summer, and at 19:30 from October to March.",
    ),
    Article(
        "refunds",
        "Cancel a ticket up to two hours before departure for a full refund. The money returns to "
        "your card within five working days.",
        "Can I cancel my ticket and get a refund?",
        "Yes. Cancel up to two hours before departure, and the money returns to your card.",
    ),
    Article(
        "bicycles",
        "Bicycles travel free in the racks on the lower deck. Electric bikes must keep their "
        "batteries attached and may not be charged on board.",
        "Do bicycles travel free on the ferry?",
        "Bicycles travel free, in the racks on the lower deck.",
    ),
    Article(
        "dogs",
        "Dogs are welcome on the open deck and in the aft lounge if kept on a lead. Only "
        "assistance animals may enter the cafe.",
        "Are dogs allowed on deck?",
        "Dogs are welcome on the open deck and in the aft lounge, kept on a lead.",
    ),
    Article(
        "storms",
        "Sailings are suspended when the wind passes force eight. We text every booked passenger "
        "and move them to the next crossing without charge.",
        "What happens to sailings when the wind is strong?",
        "Above force eight sailings are suspended, and we move you to the next crossing.",
    ),
    Article(
        "parking",
        "The harbour car park has 300 spaces and costs six pounds a day. Pay at the machine "
        "beside the footbridge before you board.",
        "How much does the harbour car park cost?",
        "It costs six pounds a day; pay at the machine beside the footbridge.",
    ),
    Article(
        "wheelchairs",
        "Both vessels have step-free ramps and a lift between decks. Wheelchair users should "
        "arrive twenty minutes early so that the crew can help.",
        "Can wheelchair users get between decks?",
        "Yes, both vessels have step-free ramps and a lift between decks.",
    ),
    Article(
        "children",
        "Children under five ride for nothing, and those up to fifteen pay half fare. Anyone "
        "younger than twelve must be accompanied by an adult.",
        "What fare do children pay?",
        "Children under five ride for nothing; up to fifteen they pay half fare.",
    ),
    Article(
        "lost-property",
        "Items left on board are kept at the terminal office for thirty days. Bring "
        "identification to collect them, or ask us to post them.",
        "Where do I collect items that I left on board?",
        "They are kept at the terminal office for thirty days. Bring identification.",
    ),
    Article(
        "season-pass",
        "A monthly pass gives unlimited foot crossings for ninety pounds. Island residents get a "
        "third off on showing proof of address.",
        "Is there a monthly pass for residents?",
        "A monthly pass is ninety pounds, and island residents get a third off.",
    ),
    Article(
        "vehicles",
        "Vans and caravans taller than 2.4 metres need a freight booking. Drivers check in at "
        "lane three and switch off gas cylinders.",
        "Do caravans need a special booking?",
        "Caravans taller than 2.4 metres need a freight booking, and check in at lane three.",
    ),
]
