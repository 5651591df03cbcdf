import { once } from "node:events";
import fs from "node:fs";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { installSshd } from "../../scripts/lib/programs.mjs";
import { findProgram } from "../../scripts/lib/shell.mjs";
import { read, until, write } from "./sandbox.mjs";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

/** Between ssh and sshd, so that it can be cut or slowed. */
async function wire(box, port, delay) {
  const sockets = new Set();
  const line = {
    isCut: false,
    cut: () => ((line.isCut = true), sockets.forEach((it) => it.destroy())),
  };
  const server = createServer({ noDelay: true }, (near) => {
    if (line.isCut) return near.destroy();
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      const later = (step) => (delay() ? setTimeout(step, delay()) : step());
      sockets.add(from);
      from.on("data", (bytes) => line.isSilent || later(() => to.write(bytes)));
      from.on("error", () => to.destroy()).on("close", () => later(() => to.end()));
    }
  });
  box.cleanups.push(() => (server.close(), line.cut()));
  return Object.assign(line, { port: await listening(server) });
}

/**
 * A real sshd on loopback with a home of its own, which the sandbox's `ssh` knows as `name`. Call it
 * before the sidecar starts. `delay` gives the milliseconds that each way takes.
 */
export async function startHost(box, name = "far", delay = () => 0) {
  const [ssh, folder] = [join(box.dir, "ssh"), join(box.dir, name)];
  const home = join(folder, "home");
  write(home, { ".gitconfig": read(box.env.HOME, ".gitconfig") });
  if (!fs.existsSync(ssh)) {
    // ssh goes by the password file for its config, not by HOME.
    const wrapper = `#!/bin/sh\necho "$*" >> ${ssh}/calls\nexec ${findProgram("ssh")} -F ${ssh}/config "$@"`;
    write(ssh, { "bin/ssh": wrapper, config: "", known: "" });
    box.shell(ssh, "ssh-keygen -qN '' -t ed25519 -f key");
    box.env.PATH = [join(ssh, "bin"), box.env.PATH].join(delimiter);
    write(box.env.HOME, { ".bash_profile": `PATH=${box.env.PATH}` });
  }
  const probe = createServer();
  const port = await listening(probe);
  await once(probe.close(), "close");
  const PATH = [dirname(process.execPath), dirname(findProgram("git")), "/usr/bin", "/bin"].join(
    ":",
  );
  box.shell(folder, "ssh-keygen -qN '' -t ed25519 -f key");
  write(folder, {
    config: `ListenAddress 127.0.0.1:${port}\nHostKey ${folder}/key\nAuthorizedKeysFile ${ssh}/key.pub
      StrictModes no\nPidFile none\nSetEnv HOME=${home} PATH=${PATH} SANDBOX=${box.dir} DBUS_SESSION_BUS_ADDRESS=${box.env.DBUS_SESSION_BUS_ADDRESS}`,
  });
  if (process.getuid() === 0) fs.mkdirSync("/run/sshd", { recursive: true });
  const sshd = box.start(installSshd(), ["-D", "-e", "-f", join(folder, "config")], {
    cwd: folder,
  });
  await until(() => /listening/.test(sshd.stderr));
  const line = await wire(box, port, delay);
  fs.appendFileSync(join(ssh, "known"), `${name} ${read(folder, "key.pub")}`);
  fs.appendFileSync(
    join(ssh, "config"),
    `Host ${name}\nHostName 127.0.0.1\nPort ${line.port}\nUser ${userInfo().username}\nHostKeyAlias ${name}
    IdentityFile ${ssh}/key\nUserKnownHostsFile ${ssh}/known\nForwardAgent yes\n`,
  );
  const env = { HOME: home, WORKBAY_HOME: "" };
  box.cleanups.push(async () => {
    await box.run(["sidecar", "stop"], { cwd: box.dir });
    await box.run(["sidecar", "stop"], { cwd: box.dir, env });
  });
  return Object.assign(line, { home, env });
}
