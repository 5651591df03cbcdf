use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use workbay_settings::Folder;

use crate::{
    Needs,
    version::{Wanted, found_in},
};

/// Each as `tool@version to install, versions that will do`.
fn needs(files: &[(&str, &str)]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let shown = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
    let tools = Needs::of(&Folder(folder.path())).tools.into_iter();
    tools
        .map(|it| format!("{}@{} {}", it.tool, shown(it.wanted.install), shown(it.wanted.accepts)))
        .collect()
}

#[test]
fn each_file_calls_for_its_tools() {
    for (name, text, expected) in [
        (".nvmrc", "# ours\nv20.11\n", "node@20.11 20.11"),
        (".nvmrc", "lts/Iron", "node@20 20"),
        (".nvmrc", "lts/*", "node@lts *"),
        (".nvmrc", "", ""),
        (".node-version", "22.x", "node@22 22"),
        ("package.json", r#"{"engines": {"node": ">=18 <21"}}"#, "node@- >=18 <21"),
        ("package.json", r#"{"engines": {"node": ">=18"}}"#, ""),
        ("package.json", r#"{"scripts": {"a": "b && stripe listen"}}"#, "stripe@latest *"),
        (
            "package.json",
            r#"{"scripts": {"a": "npm run stripe x"}, "dependencies": {"stripe": "1"}}"#,
            "",
        ),
        (".python-version", "3.12\n3.11", "python@3.12 3.12"),
        (".python-version", "pypy3.10", "python@pypy3.10 -"),
        (".ruby-version", "ruby-3.3.1", "ruby@3.3.1 3.3.1"),
        ("Gemfile", "source 'x'\nruby '~> 3.2.1'", "ruby@- ~3.2.1"),
        ("Gemfile", "ruby \"3.3.0\"", "ruby@3.3.0 3.3.0"),
        ("Gemfile", "gem 'ruby-lsp'", "ruby@latest *"),
        (".go-version", "1.22.3", "go@1.22.3 1.22.3"),
        ("go.mod", "module a\n\ngo 1.22\ntoolchain go1.23.1", "go@1.23.1 >=1.22"),
        ("go.work", "go 1.24.0", "go@1.24.0 >=1.24.0"),
        (".java-version", "21", "java@temurin-21 21"),
        (".java-version", "1.8", "java@temurin-8 8"),
        (".java-version", "zulu-17", "java@zulu-17 17"),
        (
            ".sdkmanrc",
            "#java=8\njava=21.0.2-tem\nmaven=3.9.6",
            "java@temurin-21.0.2 21.0.2, maven@3.9.6 3.9.6",
        ),
        (
            "pom.xml",
            "<maven.compiler.release>17</maven.compiler.release>",
            "java@temurin-17 >=17, maven@latest *",
        ),
        ("pom.xml", "<source>1.8</source>", "java@temurin-8 >=8, maven@latest *"),
        (
            "build.gradle",
            "sourceCompatibility = JavaVersion.VERSION_11",
            "java@temurin-11 >=11, gradle@latest *",
        ),
        ("build.gradle.kts", "kotlin { jvmToolchain(17) }", "java@temurin-17 17, gradle@latest *"),
        ("settings.gradle", "", "java@temurin-21 *, gradle@latest *"),
        ("rust-toolchain.toml", "[toolchain]\nchannel = \"1.80\"", "rust@1.80 1.80"),
        ("rust-toolchain", "nightly", "rust@nightly -"),
        ("Cargo.toml", "[package]\nrust-version = \"1.75\"", "rust@stable >=1.75"),
        ("Cargo.toml", "rust-version.workspace = true", "rust@stable *"),
        ("composer.json", r#"{"require": {"php": "~7.4|^8.1"}}"#, "php@- ^7.4 || ^8.1"),
        ("deno.jsonc", "{}", "deno@latest *"),
        ("global.json", r#"{"sdk": {"version": "8.0.100"}}"#, "dotnet@8.0.100 >=8.0.100"),
        ("App.csproj", "<TargetFramework>net9.0</TargetFramework>", "dotnet@9.0 >=9.0"),
        ("pubspec.yaml", "environment:\n  sdk: ^3.4.0", "dart@- ^3.4.0"),
        ("pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter", "flutter@latest *"),
        ("supabase/config.toml", "", "supabase@latest *"),
        ("template.yaml", "Transform: AWS::Serverless-2016-10-31", "aws-cli@latest *"),
        ("template.yaml", "kind: Pod", ""),
        ("cdk.json", "", "aws-cli@latest *"),
        ("serverless.yml", "", "aws-cli@latest *"),
        ("docker-compose.yml", "image: localstack/localstack", "aws-cli@latest *"),
        ("compose.yaml", "image: localstack/localstack", "aws-cli@latest *"),
        (
            ".tool-versions",
            "nodejs 20.1.0 # ours\njava 21\npython 3.12 3.11",
            "node@20.1.0 20.1.0, java@temurin-21 21, python@3.12 3.11 -",
        ),
        (".config/mise/conf.d/a.toml", "tools.node = '22'", "node@22 22"),
        ("mise.staging.toml", "tools.node = '22'", ""),
        (
            ".config/mise.toml",
            "[tools]\njq = 'latest'\n'npm:a' = { version = '1' }",
            "jq@latest *, npm:a@1 1",
        ),
    ] {
        assert_eq!(needs(&[(name, text)]).join(", "), expected, "{name}: {text}");
        let saved = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
        assert_eq!(needs(&[(name, &saved)]).join(", "), expected, "{name} with a BOM and CRLF");
    }
}

#[test]
fn a_declared_version_beats_an_inferred_one_and_a_wrapper_needs_no_tool() {
    let files = [
        ("mise.toml", "tools.node = '22'"),
        (".nvmrc", "20"),
        (".java-version", "17"),
        ("pom.xml", ""),
        ("mvnw", ""),
    ];
    assert_eq!(needs(&files), ["node@22 22", "java@temurin-17 17"]);
}

#[test]
fn versions_are_found_in_what_programs_print() {
    for (said, version) in [
        ("v20.11.1\n", "20.11.1"),
        ("go version go1.22 linux/amd64", "1.22.0"),
        ("javac 1.8.0_292\n", "8.0.0"),
        ("javac 21\n", "21.0.0"),
        ("ruby 3.1.2p20 (2022-04-12)", "3.1.2"),
        ("rustc 1.80.0-nightly (a 2024)", "1.80.0"),
    ] {
        assert_eq!(found_in(said).unwrap().to_string(), version);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_declared_version_allows_exactly_those_that_begin_with_it(
        declared in prop::collection::vec(prop::sample::select(vec![0u32, 2, 20]), 1..=3),
        actual in prop::collection::vec(prop::sample::select(vec![0u32, 2, 20]), 3),
    ) {
        let text = |parts: &[u32]| parts.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
        let allows = Wanted::declared(&text(&declared)).allows(&found_in(&text(&actual)).unwrap());
        prop_assert_eq!(allows, actual.starts_with(&declared));
    }
}
