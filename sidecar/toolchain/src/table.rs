//! Every tool that Workbay knows, and the files that call for it.

use crate::{
    readers::{self as read, Reader},
    version::Wanted,
};

pub(crate) struct Tool {
    /// As mise calls it.
    pub name: &'static str,
    /// Other names for it in mise's and asdf's files.
    pub aliases: &'static [&'static str],
    /// A program and its arguments, which print the version.
    pub probe: &'static [&'static str],
    /// A further program that has to be there, and that mise installs with it.
    pub companion: Option<&'static str>,
    /// The first that calls for the tool decides its version. A file is a path, or an ending after `*`.
    pub files: &'static [(&'static str, Reader)],
}

const fn tool(
    name: &'static str,
    probe: &'static [&'static str],
    files: &'static [(&'static str, Reader)],
) -> Tool {
    Tool { name, aliases: &[], probe, companion: None, files }
}

const PRESENT: Reader = |_, _| Some(Wanted::any("latest"));

pub(crate) static TOOLS: [Tool; 17] = [
    Tool {
        aliases: &["nodejs"],
        ..tool(
            "node",
            &["node", "--version"],
            &[
                (".nvmrc", read::nvmrc),
                (".node-version", read::nvmrc),
                ("package.json", read::engines_node),
            ],
        )
    },
    tool("python", &["python3", "--version"], &[(".python-version", read::version_file)]),
    tool(
        "ruby",
        &["ruby", "--version"],
        &[(".ruby-version", read::version_file), ("Gemfile", read::gemfile)],
    ),
    Tool {
        aliases: &["golang"],
        ..tool(
            "go",
            &["go", "version"],
            &[
                (".go-version", read::version_file),
                ("go.work", read::go_mod),
                ("go.mod", read::go_mod),
            ],
        )
    },
    tool(
        "java",
        &["javac", "-version"],
        &[
            (".java-version", |text, _| Some(Wanted::java(read::first_line(text)?))),
            (".sdkmanrc", |text, _| read::sdkmanrc(text, "java").map(Wanted::java)),
            ("pom.xml", read::java_release),
            ("build.gradle.kts", read::java_release),
            ("build.gradle", read::java_release),
            ("settings.gradle.kts", read::java_release),
            ("settings.gradle", read::java_release),
        ],
    ),
    tool(
        "maven",
        &["mvn", "--version"],
        &[
            (".sdkmanrc", |text, _| read::sdkmanrc(text, "maven").map(Wanted::declared)),
            ("pom.xml", |_, top| read::unless_there(top, "mvnw")),
        ],
    ),
    tool(
        "gradle",
        &["gradle", "--version"],
        &[
            (".sdkmanrc", |text, _| read::sdkmanrc(text, "gradle").map(Wanted::declared)),
            ("*.gradle.kts", |_, top| read::unless_there(top, "gradlew")),
            ("*.gradle", |_, top| read::unless_there(top, "gradlew")),
        ],
    ),
    tool(
        "rust",
        &["rustc", "--version"],
        &[
            ("rust-toolchain.toml", read::rust_toolchain),
            ("rust-toolchain", read::rust_toolchain),
            ("Cargo.toml", read::cargo_toml),
        ],
    ),
    Tool {
        companion: Some("composer"),
        ..tool("php", &["php", "--version"], &[("composer.json", read::composer_json)])
    },
    tool(
        "deno",
        &["deno", "--version"],
        &[(".deno-version", read::version_file), ("deno.json", PRESENT), ("deno.jsonc", PRESENT)],
    ),
    tool("bun", &["bun", "--version"], &[(".bun-version", read::version_file)]),
    tool(
        "dotnet",
        &["dotnet", "--version"],
        &[
            ("global.json", read::global_json),
            ("*.csproj", read::dotnet_project),
            ("*.fsproj", read::dotnet_project),
            ("*.vbproj", read::dotnet_project),
            ("*.sln", PRESENT),
            ("*.slnx", PRESENT),
        ],
    ),
    tool("flutter", &["flutter", "--version"], &[("pubspec.yaml", read::flutter)]),
    tool("dart", &["dart", "--version"], &[("pubspec.yaml", read::dart)]),
    tool("supabase", &["supabase", "--version"], &[("supabase/config.toml", PRESENT)]),
    Tool {
        aliases: &["awscli", "aws"],
        ..tool(
            "aws-cli",
            &["aws", "--version"],
            &[
                ("samconfig.toml", PRESENT),
                ("samconfig.yaml", PRESENT),
                ("template.yaml", |text, _| read::if_it_has(text, "AWS::Serverless")),
                ("template.yml", |text, _| read::if_it_has(text, "AWS::Serverless")),
                ("cdk.json", PRESENT),
                ("serverless.yml", PRESENT),
                ("serverless.yaml", PRESENT),
                ("serverless.ts", PRESENT),
                ("*compose.yml", |text, _| read::if_it_has(text, "localstack/localstack")),
                ("*compose.yaml", |text, _| read::if_it_has(text, "localstack/localstack")),
                (".localstack", PRESENT),
            ],
        )
    },
    Tool {
        aliases: &["stripe-cli"],
        ..tool("stripe", &["stripe", "--version"], &[("package.json", read::calls_stripe)])
    },
];

pub(crate) fn named(name: &str) -> Option<&'static Tool> {
    let name = name.trim_start_matches("core:");
    TOOLS.iter().find(|tool| tool.name == name || tool.aliases.contains(&name))
}
