import { requireServer } from '@ferrule/testing';
import { chromium } from 'playwright-core';
import { quantile } from '../report.js';
import { applyAgent, type Scenario, startStack } from './scenario.js';

const steps = 1000;

/** Scrolls from top to bottom by 120 pixels a frame, and gives the time between frames. It runs in the page. */
const scrollThrough = `(async () => {
  const list = document.querySelector('[role=tree]');
  const gaps = [];
  let last = await new Promise(requestAnimationFrame);
  while (list.scrollTop + list.clientHeight < list.scrollHeight - 1) {
    list.scrollTop += 120;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
})()`;

/** How the console copes with the waterfall of a long run. */
export const scrolling: Scenario = async (cleanUp) => {
  const { stack, client } = await startStack(cleanUp, {});
  const script = [...Array<object>(steps).fill({ calls: [{ tool: 'clock_now' }] }), { text: 'Done.' }];
  await applyAgent(client, 'long', {
    model: 'scripted',
    tools: ['clock_now'],
    script,
    limits: { steps: steps + 1, tokens: 1e9 },
  });
  const { id, status, error } = await client.run({ agent: 'long', input: 'Go.' });
  if (status !== 'completed') throw new Error(`The run is ${status}: ${error?.message ?? ''}`);

  const browser = await chromium.launch({ executablePath: await requireServer('chromium') });
  cleanUp.push(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1360, height: 860 } });
  const startedAt = performance.now();
  await page.goto(`${stack.url}/console/runs/${id}#key=${stack.apiKey}`);
  await page.getByText(/^2,00\d spans/).waitFor();
  const openedMs = Math.round(performance.now() - startedAt);
  const gaps = await page.evaluate<number[]>(scrollThrough);
  const at = (share: number) => quantile(gaps, share);
  return { openedMs, frames: gaps.length, frameP50Ms: at(0.5), frameP95Ms: at(0.95), longestFrameMs: at(1) };
};
