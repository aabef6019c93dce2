// Written by `todoboard connect opencode`, which replaces this file. `todoboard disconnect opencode` removes it.
// It picks the events that matter and hands them to `todoboard hook`, which redacts and spools them.
// With feedback or the second look on, it also asks the hook for words to show the model.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const COMMAND = ["todoboard", "hook", "opencode"];
const HOOK_TIMEOUT_MS = 10000;
const LOOKUP_TIMEOUT_MS = 1000;
const FORWARDED = /^(session\.(created|updated|compacted|error|idle)|(permission|question)\.(asked|replied|rejected))$/;
const ONLY_LOOKS = new Set(["read", "grep", "glob", "list", "webfetch", "todowrite", "question", "task", "skill"]);
const HOOK_FAILED =
  "todoboard is holding your edits, so this call did not run. Its hook failed, so it cannot tell whether your plan " +
  "is approved. Tell the user, and end your turn.";

const STATE =
  {
    win32: join(process.env.LOCALAPPDATA || homedir(), "todoboard-client"),
    darwin: join(homedir(), "Library/Application Support/todoboard-client"),
  }[process.platform] ?? join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "todoboard");
const SETTINGS = join(STATE, "settings.json");

const holdsEdits = () => existsSync(join(STATE, "hold-edits-opencode"));

function isOn(feature) {
  try {
    return JSON.parse(readFileSync(SETTINGS, "utf8"))[feature].includes("opencode");
  } catch {
    return false;
  }
}

// Resolves to what the hook printed.
function runHook(payload) {
  return new Promise((done) => {
    // Detached, so that Ctrl-C in opencode's terminal does not cut it short.
    const options = { stdio: ["pipe", "pipe", "ignore"], detached: process.platform !== "win32", windowsHide: true };
    const hook = spawn(COMMAND[0], COMMAND.slice(1), { ...options, timeout: HOOK_TIMEOUT_MS });
    let printed = "";
    hook.stdout.on("data", (data) => (printed += data));
    hook.on("error", () => done("")).on("close", () => done(printed));
    hook.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

async function lookUp(request) {
  let timer;
  try {
    const late = new Promise((done) => (timer = setTimeout(done, LOOKUP_TIMEOUT_MS)));
    return (await Promise.race([request(), late]))?.data;
  } catch {
    return undefined;
  } finally {
    clearTimeout(timer);
  }
}

class Session {
  constructor(root, createdAt) {
    this.root = root;
    this.createdAt = createdAt;
    this.messages = new Map();
    this.partsOfCall = new Map();
    this.statusOfPart = new Map();
    this.toolOfCall = new Map();
    this.toldAfter = new Map();
  }

  // opencode does not wait for `event`, so news of a call can lag behind the next request to the model.
  async hasHeardOf(calls) {
    const deadline = Date.now() + LOOKUP_TIMEOUT_MS;
    while (!calls.every((call) => this.statusOfPart.get(call.id)?.startsWith(call.state.status))) {
      if (Date.now() > deadline) return false;
      await new Promise((done) => setTimeout(done, 10));
    }
    return true;
  }

  // Some providers reuse call ids.
  occurrence(part) {
    const parts = this.partsOfCall.get(part.callID) ?? [];
    if (!parts.includes(part.id)) this.partsOfCall.set(part.callID, [...parts, part.id]);
    return this.partsOfCall.get(part.callID).indexOf(part.id) + 1;
  }

  // The events to forward for one of opencode's.
  digest(event) {
    const news = this.pick(event);
    return news ? [{ ...news, root: this.root }] : [];
  }

  pick(event) {
    const { type, properties } = event;
    if (type === "message.updated") this.messages.set(properties.info.id, properties.info);
    if (type === "message.part.updated") return this.pickPart(event, properties.part);
    if (!FORWARDED.test(type)) return null;
    if (type.endsWith(".asked")) {
      event.asked_by = this.toolOfCall.get(properties.tool?.callID);
      event.occurrence = this.partsOfCall.get(properties.tool?.callID)?.length;
    }
    if (type === "session.idle") [this.messages, this.statusOfPart].forEach((map) => map.clear());
    return event;
  }

  pickPart(event, part) {
    const { role, modelID, time } = this.messages.get(part.messageID) ?? {};
    // A fork is sent its parent's messages again, with their old times. Their calls and tokens count in the parent.
    if ((time?.created ?? part.state?.time?.start) < this.createdAt) {
      if (part.type === "tool") this.occurrence(part);
      if (this.isFork) return null;
      this.isFork = true;
      return { type: "todoboard.fork", properties: { sessionID: part.sessionID }, time: event.time };
    }
    if (part.type === "tool") {
      const occurrence = this.occurrence(part);
      this.toolOfCall.set(part.callID, part.tool);
      // A running call is announced again with every line of its output.
      const status = `${part.state.status} ${part.state.metadata?.sessionId}`;
      if (part.state.status === "pending" || this.statusOfPart.get(part.id) === status) return null;
      this.statusOfPart.set(part.id, status);
      return { ...event, occurrence };
    }
    const isWhole = part.type === "step-finish" || (part.type === "text" && (role === "user" || part.time?.end));
    return isWhole ? { ...event, role, model: modelID } : null;
  }
}

export const Todoboard = async ({ client, directory }) => {
  const sessions = new Map();
  const active = new Set();
  const compacting = new Set();
  const inbox = [];
  let pumping = Promise.resolve();

  // A resumed session does not tell its parent, or which call ids it has used.
  async function sessionNamed(id, created) {
    if (!sessions.has(id)) {
      const info = created ?? (await lookUp(() => client.session.get({ path: { id } })));
      const root = info?.parentID ? (await sessionNamed(info.parentID)).root : id;
      const session = new Session(root, info?.time?.created);
      const history = created ? [] : await lookUp(() => client.session.messages({ path: { id } }));
      for (const part of (history ?? []).flatMap((message) => message.parts)) {
        if (part.type === "tool") session.occurrence(part);
      }
      sessions.set(id, session);
    }
    return sessions.get(id);
  }

  async function pump() {
    const events = [];
    for (const event of inbox.splice(0)) {
      try {
        const { sessionID, info } = event.properties;
        const session = await sessionNamed(sessionID, event.type === "session.created" ? info : undefined);
        if (event.type === "message.updated") active.add(session.root);
        events.push(...session.digest(event));
      } catch {
        // An event of an unknown shape costs only itself.
      }
    }
    if (events.length) await runHook({ cwd: directory, events });
  }

  // A finished run cannot be prolonged, so the second look comes on the turn after a todo call.
  async function listen(session, { info, parts }) {
    const calls = parts.filter((part) => part.type === "tool");
    const looksAgain = isOn("second_look") && calls.some((call) => /todo/i.test(call.tool));
    const plan_changed = looksAgain && (await session.hasHeardOf(calls));
    if (plan_changed) await pumping;
    else if (!isOn("feedback")) return;
    const address = { session_id: session.root, agent_id: session.root === info.sessionID ? null : info.sessionID };
    const printed = await runHook({ cwd: directory, hook_event_name: "BeforeModel", ...address, plan_changed });
    if (!printed) return;
    const text = JSON.parse(printed).hookSpecificOutput.additionalContext;
    session.toldAfter.set(info.id, [...(session.toldAfter.get(info.id) ?? []), text]);
  }

  // opencode stores nothing that is added here, so what the model was told goes back in its place each time.
  async function tell(messages) {
    const id = messages.at(-1).info.sessionID;
    if (compacting.delete(id) || !(isOn("feedback") || isOn("second_look") || holdsEdits())) return;
    const session = sessions.get(id) ?? (await pumping.then(() => sessionNamed(id)));
    // An edit must be judged by the plan as the last reply left it.
    if (holdsEdits()) await session.hasHeardOf(messages.at(-1).parts.filter((part) => part.type === "tool"));
    await listen(session, messages.at(-1)).catch(() => {});
    const { info } = messages.findLast((message) => message.info.role === "user");
    for (const [after, texts] of session.toldAfter) {
      const place = messages.findIndex((message) => message.info.id === after) + 1;
      const parts = texts.map((text) => ({ type: "text", text, synthetic: true }));
      if (place) messages.splice(place, 0, { info: { ...info, id: `${after}-todoboard` }, parts });
    }
  }

  // Throwing refuses the call, and the model gets the message.
  async function guard({ tool, sessionID }, { args }) {
    if (!holdsEdits() || ONLY_LOOKS.has(tool)) return;
    const { root } = await pumping.then(() => sessionNamed(sessionID));
    const call = { session_id: root, tool_name: tool, tool_input: args };
    const printed = await runHook({ cwd: directory, hook_event_name: "BeforeCall", ...call });
    if (!printed) throw new Error(HOOK_FAILED);
    const { hookSpecificOutput: refusal, systemMessage: message } = JSON.parse(printed);
    if (message) lookUp(() => client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }));
    if (refusal) throw new Error(refusal.permissionDecisionReason);
  }

  return {
    "tool.execute.before": guard,
    "experimental.session.compacting": async ({ sessionID }) => void compacting.add(sessionID),
    "experimental.chat.messages.transform": (_, { messages }) => tell(messages).catch(() => {}),
    event: async ({ event }) => {
      const isUseful = FORWARDED.test(event.type) || /^message\.(part\.)?updated$/.test(event.type);
      if (!isUseful || !event.properties?.sessionID) return;
      inbox.push({ ...structuredClone(event), time: Date.now() });
      pumping = pumping.then(pump).catch(() => {});
    },
    // opencode waits for this, and not for `event`.
    dispose: async () => {
      await pumping;
      const time = Date.now() + 1;
      const events = [...active].map((sessionID) => ({ type: "todoboard.exit", properties: { sessionID }, time }));
      if (events.length) await runHook({ cwd: directory, events }).catch(() => {});
    },
  };
};
