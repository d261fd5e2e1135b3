import { limits, OidcProvider } from '@ferrule/contracts';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { urlOf } from './listen.js';
import { OidcVerifier } from './oidc-verifier.js';

const discovery = '/.well-known/openid-configuration';

/** Verifies a good token of a provider that pads one of its replies, and compresses both. */
async function verify(paddedPath: string, bytes: number) {
  const { publicKey, privateKey } = await generateKeyPair('ES256');
  const keys = [await exportJWK(publicKey)];
  const server = createServer(({ url }, response) => {
    const reply = JSON.stringify(url === discovery ? { issuer, jwks_uri: `${issuer}/keys` } : { keys });
    response.writeHead(200, { 'content-encoding': 'gzip' });
    response.end(gzipSync(reply.padEnd(url === paddedPath ? bytes : 0)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = urlOf(server);
  const provider = OidcProvider.parse({ issuer, audience: 'a', tenant: 'default', roles: { client: ['c'] } });
  const token = new SignJWT({ iss: issuer, aud: 'a', sub: 'someone', roles: 'c' })
    .setExpirationTime('1m')
    .setProtectedHeader({ alg: 'ES256' });
  return new OidcVerifier([provider]).verify(await token.sign(privateKey));
}

it.for([discovery, '/keys'])('reads %s up to the limit, and no further', async (path) => {
  expect(await verify(path, limits.oidcReplyBytes)).toMatchObject({ name: 'someone' });
  await expect(verify(path, limits.oidcReplyBytes + 1)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining('its reply is over 1 MiB'),
  });
});
