use super::*;
use crate::Result;

fn check(name: &str, value: &str) -> Result<Vec<String>> {
    environment::check([(name.into(), value.into())].into_iter())
}

#[test]
fn every_default_is_valid_and_every_name_is_found() {
    for setting in ALL {
        setting.parse(setting.default).unwrap();
        assert!(std::ptr::eq(find(setting.name).unwrap(), *setting));
    }
}

#[test]
fn values_are_read_as_people_write_them() {
    assert_eq!(Kind::Flag.parse(" Yes\r"), Ok(1));
    assert_eq!(Kind::Flag.parse("OFF"), Ok(0));
    assert_eq!(Kind::Integer.parse("64K"), Ok(65536));
    for bad in ["-1", "1.5", "k", "99999999999999G", "many"] {
        assert!(Kind::Integer.parse(bad).is_err(), "{bad}");
    }
}

#[test]
fn a_bad_write_keeps_the_old_value() {
    let setting = Setting::<usize>::new("TUTTI_EXAMPLE", "2K", "");
    assert_eq!(setting.get(), 2048);
    setting.set("7").unwrap();
    assert!(setting.set("seven").is_err());
    assert_eq!((setting.get(), setting.text().as_str()), (7, "7"));
}

#[test]
fn a_bad_value_names_the_variable_and_the_cure() {
    let message = check("TUTTI_SINGLE_COPY", "maybe").unwrap_err().to_string();
    assert!(message.contains("TUTTI_SINGLE_COPY") && message.contains("true or false"), "{message}");
    assert!(check("TUTTI_SINGLE_COPY", "").unwrap().is_empty());
}

#[test]
fn a_misspelt_name_gets_a_warning() {
    for name in ["TUTTI_TRANSPORT", "tutti_transports"] {
        assert!(check(name, "tcp").unwrap()[0].ends_with("did you mean TUTTI_TRANSPORTS?"));
    }
    assert!(check("TUTTI_ZZZZZZZ", "1").unwrap()[0].contains("tutti info"));
    assert!(check("PATH", "/bin").unwrap().is_empty());
}
