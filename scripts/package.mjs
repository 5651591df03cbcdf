import { packageExtension } from "./lib/build.mjs";

packageExtension();
