import { installPackages } from "./lib/build.mjs";
import { run, tool } from "./lib/shell.mjs";

installPackages();
run("cargo", ["fmt", "--all", "--check"]);
run("cargo", ["clippy", "--workspace", "--all-targets", "--locked", "--", "-D", "warnings"]);
run(tool("tsc"), []);
run(tool("eslint"), ["--max-warnings=0"]);
run(tool("prettier"), ["--check", "--log-level=warn", "."]);
