import pytest

from xpshifu.languages.inline_tests import with_tests_of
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
