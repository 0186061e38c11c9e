// One robot's telemetry. The next round is asked for once the last is on screen, so a hidden tab costs nothing.

import { openSocket, robotPath } from "./api.js";

const RATE_HZ = 10;
const SILENCE_MS = 3000;
const TOPICS = "status,setup,belief,plan,rollouts,map,trackability,colour,depth,model,event";

export class Link {
  #socket;
  #silence;

  /** `receive` is given each round's messages, and may be async. `lost` is called at most once. */
  constructor(name, { after, extraTopic, receive, lost }) {
    const topics = extraTopic ? `${TOPICS},${extraTopic}` : TOPICS;
    const socket = openSocket(`${robotPath(name)}/telemetry`, {
      topics,
      after,
      rate_hz: RATE_HZ,
      paced: true,
    });
    const giveUp = () => {
      this.close();
      lost();
    };
    const expectAnswer = () => (this.#silence = setTimeout(giveUp, SILENCE_MS));
    socket.onclose = giveUp;
    socket.onmessage = async ({ data }) => {
      clearTimeout(this.#silence);
      try {
        await receive(JSON.parse(data), () => socket.onmessage !== null);
      } catch (error) {
        giveUp();
        throw error;
      }
      await new Promise(requestAnimationFrame);
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send("");
      expectAnswer();
    };
    this.#socket = socket;
    expectAnswer();
  }

  close() {
    clearTimeout(this.#silence);
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
  }
}
