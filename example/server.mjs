import { readFileSync } from "node:fs";
import { createServer } from "node:http";

process.loadEnvFile(".env");
const { GREETING, CONDUCTOR_WORKSPACE_NAME } = process.env;
const port = Number(process.argv[2]);

createServer((request, response) => {
  console.log(`${request.method} ${request.url}`);
  response.setHeader("Content-Type", "text/plain; charset=utf-8");
  response.end(`${GREETING} from ${CONDUCTOR_WORKSPACE_NAME}\n\n${readFileSync("page.txt")}`);
}).listen(port, "127.0.0.1", () => console.log(`Listening on http://localhost:${port}`));
