// What the plugins share. `todoboard connect` puts this in place of the line that imports it.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const COMMAND = ["todoboard", "hook", "agent"];
const AGENT = COMMAND.at(-1);
const HOOK_TIMEOUT_MS = 10000;
const HOOK_FAILED =
  "todoboard is holding your edits, so this call did not run. Its hook failed, so it cannot tell whether your plan " +
  "is approved. Tell the user, and end your turn.";
// Detached, so that Ctrl-C in the agent's terminal does not cut it short.
const SPAWNING = { stdio: ["pipe", "pipe", "ignore"], detached: process.platform !== "win32", windowsHide: true };

const STATE =
  {
    win32: join(process.env.LOCALAPPDATA || homedir(), "todoboard-client"),
    darwin: join(homedir(), "Library/Application Support/todoboard-client"),
  }[process.platform] ?? join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "todoboard");

export function isOn(feature) {
  try {
    const agents = JSON.parse(readFileSync(join(STATE, "settings.json"), "utf8"))[feature];
    return Array.isArray(agents) ? agents.includes(AGENT) : AGENT in agents;
  } catch {
    return false;
  }
}

export function holdsEdits() {
  return existsSync(join(STATE, `hold-edits-${AGENT}`));
}

// Resolves to what the hook printed.
export function runHook(input) {
  return new Promise((done) => {
    const hook = spawn(COMMAND[0], COMMAND.slice(1), { ...SPAWNING, timeout: HOOK_TIMEOUT_MS });
    let printed = "";
    hook.stdout.setEncoding("utf8").on("data", (data) => (printed += data));
    hook.on("error", () => done("")).on("close", () => done(printed));
    hook.stdin.on("error", () => {}).end(input);
  });
}

// Resolves to the `refusal` of a call, for the model, and a `warning` for the person. A hook that fails refuses.
export async function checkHold(call) {
  try {
    const answer = JSON.parse(await runHook(JSON.stringify({ ...call, hook_event_name: "BeforeCall" })));
    return { refusal: answer.hookSpecificOutput?.permissionDecisionReason, warning: answer.systemMessage };
  } catch {
    return { refusal: HOOK_FAILED };
  }
}

// The process that waits for the board and checks its answers; see todoboard/client/remote/relay.py.
// `deliver` acts on an answer, and resolves to whether that was in time.
export class Relay {
  constructor(deliver) {
    this.deliver = deliver;
  }

  send(order) {
    try {
      if (!this.child && order.op !== "close" && (isOn("remote") || holdsEdits())) this.start();
      this.child?.stdin.write(`${JSON.stringify(order)}\n`);
    } catch {
      // The terminal still works.
    }
  }

  start() {
    const child = (this.child = spawn(COMMAND[0], [...COMMAND.slice(1), "--listen"], SPAWNING));
    const forget = () => this.child === child && (this.child = null);
    child.on("error", forget).on("close", forget);
    child.stdin.on("error", () => {});
    // It must not keep a finished agent from exiting.
    [child, child.stdin, child.stdout].forEach((handle) => handle.unref?.());
    createInterface({ input: child.stdout }).on("line", (line) => this.take(line).catch(() => {}));
  }

  async take(line) {
    const answer = JSON.parse(line);
    const result = await this.deliver(answer).then(
      (wasInTime) => (wasInTime ? "delivered" : "too_late"),
      () => "refused",
    );
    if (answer.id) this.send({ op: "done", id: answer.id, result });
  }

  stop() {
    this.child?.stdin.end();
    this.child = null;
  }
}
