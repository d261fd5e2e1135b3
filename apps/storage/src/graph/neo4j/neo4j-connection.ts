import { FerruleError, messageOf, within } from '@ferrule/contracts';
import type { Driver } from 'neo4j-driver';

export type Cypher = <Row>(text: string, parameters?: Record<string, unknown>) => Promise<Row[]>;

export interface Neo4jAddress {
  url: string;
  user: string;
  password?: string;
}

const constraints = ['FerruleGraph', 'FerruleDocument', 'FerruleEntity'].map(
  (label) => `CREATE CONSTRAINT IF NOT EXISTS FOR (n:${label}) REQUIRE n.key IS UNIQUE`,
);

/** Loads the driver on first use. Every failure is thrown as `unavailable`, and none is retried here. */
export class Neo4jConnection {
  private driver?: Promise<Driver>;
  private constrained = false;

  constructor(private readonly address: Neo4jAddress) {}

  read<T>(timeoutMs: number, work: (cypher: Cypher) => Promise<T>): Promise<T> {
    return this.transaction('READ', timeoutMs, work);
  }

  async write<T>(timeoutMs: number, work: (cypher: Cypher) => Promise<T>): Promise<T> {
    if (!this.constrained) {
      await this.transaction('WRITE', timeoutMs, async (cypher) => {
        for (const constraint of constraints) await cypher(constraint);
      });
      this.constrained = true;
    }
    return this.transaction('WRITE', timeoutMs, work);
  }

  async close(): Promise<void> {
    await this.driver?.then((driver) => driver.close()).catch(() => undefined);
  }

  private async transaction<T>(
    mode: 'READ' | 'WRITE',
    timeout: number,
    work: (cypher: Cypher) => Promise<T>,
  ): Promise<T> {
    const attempt = async (): Promise<T> => {
      const session = (await (this.driver ??= this.open())).session({ defaultAccessMode: mode });
      try {
        const transaction = await session.beginTransaction({ timeout });
        const result = await work(async <Row>(text: string, parameters = {}) =>
          (await transaction.run(text, parameters)).records.map((record) => record.toObject() as Row),
        );
        await transaction.commit();
        return result;
      } finally {
        await session.close();
      }
    };
    try {
      // A frozen server does not enforce its own time-out.
      return await within(timeout, `no answer in ${timeout / 1000} s`, attempt());
    } catch (error) {
      this.constrained = false;
      throw new FerruleError('unavailable', `Neo4j (NEO4J_URL) failed: ${messageOf(error)}`);
    }
  }

  private async open(): Promise<Driver> {
    const { default: neo4j } = await import('neo4j-driver');
    const { url, user, password } = this.address;
    return neo4j.driver(url, password ? neo4j.auth.basic(user, password) : undefined, {
      disableLosslessIntegers: true,
      telemetryDisabled: true,
      connectionTimeout: 5000,
      connectionAcquisitionTimeout: 10_000,
    });
  }
}
