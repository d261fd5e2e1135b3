import { describeBytes, isJsonObject, limits, type OidcProvider } from '@ferrule/contracts';
import { createRemoteJWKSet, customFetch } from 'jose';

export type KeySet = ReturnType<typeof createRemoteJWKSet>;

const fetchWithinMs = 3000;
/** The least time between two fetches of the keys, and the most for which a withdrawn key is believed. */
const keyTimes = { cooldownDuration: 5000, cacheMaxAge: 300_000, timeoutDuration: fetchWithinMs };

/** Gives the whole reply, or stops reading at the limit, which holds after decompression. */
async function boundedFetch(url: string, init: RequestInit): Promise<Response> {
  const { body, status } = await fetch(url, init);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > limits.oidcReplyBytes)
      throw new Error(`its reply is over ${describeBytes(limits.oidcReplyBytes)}`);
    chunks.push(chunk);
  }
  return new Response(body && Buffer.concat(chunks), { status });
}

const keysAt = (url: URL): KeySet => createRemoteJWKSet(url, { ...keyTimes, [customFetch]: boundedFetch });

/** The keys themselves are fetched when a token needs them. An error's message is a clause about the provider. */
export async function discoverKeys({ issuer, jwksUrl }: OidcProvider): Promise<KeySet> {
  if (jwksUrl !== undefined) return keysAt(new URL(jwksUrl));
  const response = await boundedFetch(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, {
    signal: AbortSignal.timeout(fetchWithinMs),
    redirect: 'error',
  });
  if (!response.ok) throw new Error(`its discovery document answers ${response.status}`);
  const document: unknown = await response.json();
  if (!isJsonObject(document) || document.issuer !== issuer || typeof document.jwks_uri !== 'string')
    throw new Error('its discovery document names another issuer, or no jwks_uri');
  const keys = new URL(document.jwks_uri);
  if (keys.protocol !== 'https:' && keys.origin !== new URL(issuer).origin)
    throw new Error('its jwks_uri is not https');
  return keysAt(keys);
}
