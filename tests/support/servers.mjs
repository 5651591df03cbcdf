import { get } from "node:http";
import { text } from "node:stream/consumers";

export const SERVE = "node server.cjs $WORKBAY_PORT";

export const script = (id, command, more = "") =>
  `[scripts.run.${id}]\ncommand = '''${command} '''\n${more}\n`;

/** A server that Workbay did not start. It prints each signal that it gets. */
export async function stranger(box, port) {
  const source = `for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, console.log);
    require("http").createServer((_, it) => it.end("stranger")).listen(${port}, "127.0.0.1", () => console.log("up"))`;
  const started = box.start(process.execPath, ["-e", source]);
  await started.sees(/up/);
  return started;
}

/** Resolves when the head of the answer has come. Browsers know `*.localhost`, and Node does not. */
export function request(url, { host = new URL(url).host, address = "127.0.0.1" } = {}) {
  const { port, pathname: path } = new URL(url);
  return new Promise((resolve, reject) =>
    get({ host: address, port, path, headers: { host }, agent: false }, resolve).on(
      "error",
      reject,
    ),
  );
}

export async function visit(url, options) {
  const response = await request(url, options);
  return `${response.statusCode} ${await text(response)}`;
}
