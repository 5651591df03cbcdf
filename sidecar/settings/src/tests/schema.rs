use std::path::Path;

use super::*;

#[test]
fn the_committed_schema_is_current() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/settings.schema.json");
    let text = serde_json::to_string_pretty(&json_schema()).unwrap() + "\n";
    if std::env::var_os("WORKBAY_GENERATE").is_some() {
        fs::write(&file, &text).unwrap();
    }
    assert!(fs::read_to_string(file).unwrap() == text, "run `npm run generate`");
}

#[test]
fn the_reader_takes_every_key_of_the_schema() {
    // Under `scripts.run`, such a key would be read as a script's id.
    let is_in_single_run =
        |path: &[&str]| path.starts_with(&["scripts", "run"]) && path.get(2) != Some(&"*");
    let keys =
        keys::OWN.0.iter().filter(|key| !key.path.is_empty() && !is_in_single_run(&key.path));
    let mut tried = 0;
    for key in keys {
        let value = match key.choices.first() {
            Some(choice) => choice,
            None if key.name() == "args" => "['a']",
            None if key.name() == "http" => "'/a'",
            None if key.takes("string") => "'http://a'",
            None if key.takes("boolean") => "true",
            None if key.takes("integer") => "1",
            None => "{}",
        };
        let line = format!("{} = {value}", key.path.join(".").replace('*', "x"));
        assert_eq!(problems(&read(&[(OWN, &line)])), [""; 0], "{line}");
        assert!(key.name() == "*" || !key.meaning.is_empty(), "{line}");
        tried += 1;
    }
    assert!(tried > 40);
}
