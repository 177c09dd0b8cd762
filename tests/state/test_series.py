import random

from xpshifu.state.series import Series


def test_it_acts_as_a_tuple_and_its_old_copies_stay_as_they_were():
    chance, series, plain, history = random.Random(0), Series(), (), []
    for number in range(1_200):
        if plain and chance.random() < 0.3:
            at = chance.choice([len(plain) - 1, chance.randrange(len(plain))])
            series, plain = series.replacing(at, -number), (*plain[:at], -number, *plain[at + 1 :])
        else:
            series, plain = series.plus(number), (*plain, number)
        history.append((series, plain))
    for series, plain in history:
        at = chance.randrange(-len(plain), len(plain))
        assert (tuple(series), len(series), series[at], series[at:][:9]) == (
            plain,
            len(plain),
            plain[at],
            plain[at:][:9],
        )
