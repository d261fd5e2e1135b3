import { FerruleError, RankingProfile, validate } from '@ferrule/contracts';
import type { FerruleClient } from '@ferrule/sdk';
import { randomUUID } from 'node:crypto';
import { type ConnectionFlags, withClientUntilInterrupted } from '../connection.js';
import { atATime } from '../knowledge/at-a-time.js';
import { counted, table } from '../terminal/layout.js';
import { note, printResult } from '../terminal/output.js';
import { ProgressLine } from '../terminal/progress.js';
import { depth } from './metrics.js';
import { type Question, readConversations, type Turn } from './read-conversations.js';

const turnsAtOnce = 50;

/** A score from a degraded search would pass for the real one. */
function requireWhole({ warnings: [warning] }: { warnings: string[] }): void {
  if (warning !== undefined) throw new FerruleError('unavailable', `Nothing was scored. ${warning}`);
}

/** Notes each turn's memory. A turn that repeats another word for word shares its memory. */
async function store(
  client: FerruleClient,
  userId: string,
  turns: Turn[],
  ids: Map<string, string>,
  onStored: () => void,
) {
  const said = turns.filter(({ text, speaker }) => speaker || text.trim());
  for (let at = 0; at < said.length; at += turnsAtOnce) {
    const batch = said.slice(at, at + turnsAtOnce);
    const items = batch.map((turn) => ({
      text: turn.speaker ? `${turn.speaker}: ${turn.text}` : turn.text,
      at: turn.at ?? undefined,
    }));
    const added = await client.call('memories.add', { userId, items });
    added.items.forEach(({ id }, index) => ids.set(batch[index]?.id ?? '', id));
    requireWhole(added);
    onStored();
  }
}

function meansOf(scored: { question: Question; recall: number }[]) {
  const mean = (some: typeof scored) => some.reduce((sum, { recall }) => sum + recall, 0) / some.length;
  const categories = [...new Set(scored.flatMap(({ question }) => question.category ?? []))].sort();
  const within = (name: string) =>
    [name, mean(scored.filter(({ question }) => question.category === name))] as const;
  return { recall: mean(scored), categories: Object.fromEntries(categories.map(within)) };
}

export async function evaluateMemory(
  folder: string,
  flags: ConnectionFlags & { profiles: string },
): Promise<void> {
  const profiles = [...new Set(flags.profiles.split(','))].map((name) =>
    validate(RankingProfile, name.trim(), '--profiles'),
  );
  const { conversations, questions, withoutEvidence } = await readConversations(folder);
  if (withoutEvidence > 0)
    note(`Not scored: ${counted(withoutEvidence, 'question')} without evidence.`, 'yellow');
  const scored: { profile: RankingProfile; question: Question; recall: number }[] = [];
  const progress = new ProgressLine(flags);
  await withClientUntilInterrupted(flags, async (client, signal) => {
    for (const [name, turns] of conversations) {
      const asked = questions.filter(({ conversation }) => conversation === name);
      const [userId, ids] = [`eval-${randomUUID()}`, new Map<string, string>()];
      const afterStep = () => {
        signal.throwIfAborted();
        progress.bar(scored.length / profiles.length / questions.length, `${name}: ${ids.size} turns stored`);
      };
      try {
        if (asked.length > 0) await store(client, userId, [...turns.values()], ids, afterStep);
        for (const profile of profiles)
          for (const question of asked) {
            // The tenant's own memories are no part of the conversation, and one profile must not sway the next.
            const apart = { scopes: ['user' as const], countUse: profiles.length === 1 };
            const found = await client.call('memories.search', {
              userId,
              query: question.question,
              profile,
              ...apart,
            });
            requireWhole(found);
            const evidence = [...new Set(question.evidence)];
            const hits = evidence.filter((turn) =>
              found.items.slice(0, depth).some(({ id }) => id === ids.get(turn)),
            );
            scored.push({ profile, question, recall: hits.length / evidence.length });
            afterStep();
          }
      } finally {
        progress.clear();
        await atATime(4, new Set(ids.values()), async (id) => {
          await client.call('memories.delete', { id });
        });
      }
    }
  });

  const results = profiles.map((profile) => ({
    profile,
    ...meansOf(scored.filter((one) => one.profile === profile)),
  }));
  const turns = [...conversations.values()].reduce((sum, { size }) => sum + size, 0);
  const rows = table([
    [
      'PROFILE',
      `RECALL@${depth}`,
      ...Object.keys(results[0]?.categories ?? {}).map((name) => `CATEGORY ${name}`),
    ],
    ...results.map(({ profile, recall, categories }) => [
      profile,
      ...[recall, ...Object.values(categories)].map((mean) => mean.toFixed(4)),
    ]),
  ]);
  const heading = `${counted(questions.length, 'question')}, ${counted(turns, 'turn')}. The share of evidence turns found; no answer is judged.`;
  printResult(flags, { questions: questions.length, turns, depth, results }, [heading, ...rows].join('\n'));
}
