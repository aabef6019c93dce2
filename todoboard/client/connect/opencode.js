// Written by `todoboard connect opencode`, which replaces this file. `todoboard disconnect opencode` removes it.
// It picks the events that matter and hands them to `todoboard hook`, which redacts and spools them.
// With feedback or the second look on, it also asks the hook for words to show the model.
// With --remote it passes the board's answers to opencode, and with --hold-edits it asks the hook before a call.
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { Relay, checkHold, holdsEdits, isOn, runHook } from "./shared.js";

const LOOKUP_TIMEOUT_MS = 1000;
const FORWARDED = /^(session\.(created|updated|compacted|error|idle)|(permission|question)\.(asked|replied|rejected))$/;
const ONLY_LOOKS = new Set(["read", "grep", "glob", "list", "webfetch", "todowrite", "question", "task", "skill"]);
const EDITS = new Set(["write", "edit", "apply_patch"]);

const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
const report = (payload) => runHook(JSON.stringify(payload));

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
      await sleep(10);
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

// Offers opencode's prompts to the board, and carries out its answers. The dialogs stay up, and the first answer wins.
class Remote {
  constructor(client, directory, worktree) {
    Object.assign(this, { client, directory, worktree });
    this.relay = new Relay((answer) => this.deliver(answer));
    this.prompts = new Map();
    this.turns = new Map();
    this.running = new Map();
  }

  begin({ tool, sessionID, callID }, { args }) {
    const key = `${sessionID} ${callID}`;
    // Of two running calls with one id, either may be the one that asks.
    this.running.set(key, this.running.has(key) ? undefined : { tool, input: args });
  }

  // This runs as an event happens. By the time that it is observed, a later call may have the same id.
  callOf({ type, properties: { sessionID, tool, part } }) {
    if (["completed", "error"].includes(part?.state?.status)) this.running.delete(`${sessionID} ${part.callID}`);
    return type === "permission.asked" ? this.running.get(`${sessionID} ${tool?.callID}`) : undefined;
  }

  async observe(event, session) {
    const { type, properties } = event;
    const { sessionID: id, info } = properties;
    if (type.endsWith(".asked")) return this.offer(event, session);
    if (/\.(replied|rejected)$/.test(type)) return this.close(properties.requestID);
    if (type === "session.idle") {
      for (const [key, prompt] of this.prompts) if (prompt.sessionID === id) this.close(key);
    }
    if (id !== session.root) return;
    const turn = this.turns.get(id);
    if (type === "message.updated" && info.role === "user" && !(info.id <= turn?.prompt.id)) {
      this.turns.set(id, { prompt: info, isBusy: true });
      this.relay.send({ op: "listen", session: id, cwd: this.directory, is_idle: false });
    } else if (turn && type === "session.error") {
      turn.wasCutShort = true;
    } else if (turn?.isBusy && type === "session.idle") {
      turn.isBusy = false;
      // An approval must not start a turn again that the person has stopped.
      this.relay.send({ op: "listen", session: id, cwd: this.directory, is_idle: !turn.wasCutShort });
    }
  }

  async offer(event, { root }) {
    if (!isOn("remote")) return;
    const { id, sessionID } = event.properties;
    const prompt = event.type === "permission.asked" ? permissionOf(event) : await this.question(event);
    this.prompts.set(id, { sessionID, kind: prompt.kind });
    const address = { session: root, agent: sessionID === root ? null : sessionID, cwd: this.directory };
    this.relay.send({ op: "offer", ...address, wait_id: id, ...prompt });
  }

  // opencode only names its plan's file. The text is added to the event, so that the board shows what it approves.
  async question(event) {
    const asked = event.properties.questions;
    if (event.asked_by === "plan_exit") {
      const [, path] = /^Plan at (.+) is complete/.exec(asked[0].question) ?? [];
      event.plan = await readFile(resolve(this.worktree, path ?? ""), "utf8").catch(() => undefined);
      const actions = event.plan ? ["approve", "send_back"] : ["send_back"];
      return { kind: "plan", tool: "plan_exit", input: { plan: event.plan }, actions };
    }
    const questions = asked.map(({ question, options, multiple }) => ({
      question,
      options: (options ?? []).map((option) => option.label),
      multiple: multiple === true,
      descriptions: (options ?? []).map((option) => option.description ?? ""),
    }));
    return { kind: "question", tool: "question", input: { questions: asked }, questions, actions: ["answer"] };
  }

  close(id) {
    if (this.prompts.delete(id)) this.relay.send({ op: "close", wait_id: id });
  }

  async deliver({ session, wait_id: id, action, choices, words }) {
    if (action === "message") return this.say(session, words);
    if (action === "stop") {
      return Boolean(this.turns.get(session)?.isBusy) && took(this.client.session.abort({ path: { id: session } }));
    }
    const prompt = this.prompts.get(id);
    if (!prompt) return false;
    // The client that plugins get has no methods for these routes.
    const reply = (route, body) => took(this.client._client.post({ url: `/${route}/${id}/reply`, body }));
    if (action === "allow") return reply("permission", { reply: "once" });
    if (action === "deny") return reply("permission", { reply: "reject", message: words });
    if (action === "answer") return reply("question", { answers: choices });
    if (action === "approve") return reply("question", { answers: [["Yes"]] });
    if (!(await reply("question", { answers: [["No"]] }))) return false;
    // No ends the turn, and takes no reason.
    for (let tries = 0; tries < 100 && this.turns.get(session)?.isBusy; tries++) await sleep(50);
    return this.say(prompt.sessionID, words);
  }

  // Without the last prompt's agent, opencode would leave plan mode.
  say(id, text) {
    const { agent, model, variant } = this.turns.get(id)?.prompt ?? {};
    const body = { agent, model, variant: variant ?? model?.variant, parts: [{ type: "text", text }] };
    return took(this.client.session.promptAsync({ path: { id }, body }));
  }
}

// Allow is offered beside the call's whole input, and names what is granted if that is more than the call says.
function permissionOf({ properties: { permission, patterns, metadata }, call }) {
  const isPlain = permission === (EDITS.has(call?.tool) ? "edit" : call?.tool);
  const grants = { permission, patterns };
  const input = call ? { ...call.input, ...(isPlain ? {} : grants) } : { ...metadata, ...grants };
  return { kind: "permission", tool: call?.tool ?? permission, input, actions: ["allow", "deny"] };
}

// Whether opencode took a request. A prompt that the terminal has answered first is not found.
async function took(request) {
  const { error, response } = await request;
  if (error && response?.status !== 404) throw new Error("opencode refused it");
  return !error;
}

export const Todoboard = async ({ client, directory, worktree }) => {
  const remote = new Remote(client, directory, worktree);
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
        const news = session.digest(event);
        await remote.observe(event, session).catch(() => {});
        events.push(...news.map((each) => ({ ...each, call: undefined, plan: event.plan })));
      } catch {
        // An event of an unknown shape costs only itself.
      }
    }
    if (events.length) await report({ cwd: directory, events });
  }

  // A finished run cannot be prolonged, so the second look comes on the turn after a todo call.
  async function listen(session, { info, parts }) {
    const calls = parts.filter((part) => part.type === "tool");
    const looksAgain = isOn("second_look") && calls.some((call) => /todo/i.test(call.tool));
    const plan_changed = looksAgain && (await session.hasHeardOf(calls));
    if (plan_changed) await pumping;
    else if (!isOn("feedback")) return;
    const address = { session_id: session.root, agent_id: session.root === info.sessionID ? null : info.sessionID };
    const printed = await report({ cwd: directory, hook_event_name: "BeforeModel", ...address, plan_changed });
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
    const call = { cwd: directory, session_id: root, tool_name: tool, tool_input: args };
    const { refusal, warning: message } = await checkHold(call);
    if (message) lookUp(() => client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } }));
    if (refusal) throw new Error(refusal);
  }

  return {
    "tool.execute.before": (call, details) => guard(call, details).then(() => remote.begin(call, details)),
    "experimental.session.compacting": async ({ sessionID }) => void compacting.add(sessionID),
    "experimental.chat.messages.transform": (_, { messages }) => tell(messages).catch(() => {}),
    event: async ({ event }) => {
      const isUseful = FORWARDED.test(event.type) || /^message\.(part\.)?updated$/.test(event.type);
      if (!isUseful || !event.properties?.sessionID) return;
      inbox.push({ ...structuredClone(event), time: Date.now(), call: remote.callOf(event) });
      pumping = pumping.then(pump).catch(() => {});
    },
    // opencode waits for this, and not for `event`.
    dispose: async () => {
      await pumping;
      remote.relay.stop();
      const time = Date.now() + 1;
      const events = [...active].map((sessionID) => ({ type: "todoboard.exit", properties: { sessionID }, time }));
      if (events.length) await report({ cwd: directory, events }).catch(() => {});
    },
  };
};
