import pytest

from xpshifu.languages.inline_tests import own_doctests, with_tests_of
from xpshifu.languages.language import Unusable

OLD, NEW = "fn f<'a>(x: &'a str) -> char { '{' }\n", 'fn f() -> &\'static str { "#[test]" } // #[cfg(test)]\n'


@pytest.mark.parametrize(
    "tests",
    [
        "#[cfg(test)]\nmod tests;\n",
        "#[cfg(test)]\nuse std::{fs, io};\n",
        '#[should_panic(expected = "]")]\n#[test]\nfn a() { let _: [u8; 1] = [0]; /* } */ }\n',
        '#[cfg(all(test, unix))]\nmod a { #[tokio::test] async fn b() { r#"}"#; } }\n\n#[test]\nfn c() {}\n',
    ],
)
def test_the_files_own_tests_take_the_place_of_the_models(tests):
    assert with_tests_of(f"{tests}\n{OLD}", f"{NEW}#[test]\nfn easy() {{}}\n") == f"{NEW}\n{tests}"


def test_tests_inside_a_module_must_come_back_as_they_were():
    old = "mod inner {\n    fn f() {}\n    #[test]\n    fn a() { assert!(false); }\n}\n"
    assert with_tests_of(old, old.replace("f()", "g()")) == old.replace("f()", "g()")
    with pytest.raises(Unusable, match="changes or leaves out tests"):
        with_tests_of(old, old.replace("false", "true"))


PYTHON = 'def f(n):\n    """Doubles.\n\n    >>> f(2)\n    4\n    >>> f(3)\n    6"""\n    return 0\n'
RUST = "/// Doubles.\n/// ```\n/// assert_eq!(f(2), 4);\n/// ```\nfn f(n: u8) -> u8 { 0 }\n"


@pytest.mark.parametrize("old", [PYTHON, RUST])
def test_the_users_doctests_must_come_back_as_they_were(old):
    assert own_doctests(old, old.replace("0", "2 * n").replace("Doubles", "Twice"), ()) == ()
    for spoiled in (old.replace("4", "0"), old.replace("f(2)", "f(2)  # doctest: +SKIP"), "def f(n): ..."):
        with pytest.raises(Unusable, match="changes or leaves out a doctest"):
            own_doctests(old, spoiled, ())


def test_the_model_may_drop_the_doctests_that_it_wrote():
    assert own_doctests(PYTHON, "def f(n): ...", own_doctests("", PYTHON, ())) == ()
