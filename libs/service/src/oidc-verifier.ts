import {
  ExternalId,
  FerruleError,
  isJsonObject,
  messageOf,
  type OidcProvider,
  type Principal,
  Role,
} from '@ferrule/contracts';
import { decodeJwt, errors, type JWTPayload, jwtVerify } from 'jose';
import { discoverKeys, type KeySet } from './oidc-keys.js';
import { SharedCache } from './shared-cache.js';

/** Whom a credential stands for. A token, unlike a key, can hold several roles. */
export type Identity = Omit<Principal, 'role'> & { roles: [Role, ...Role[]] };

/** Only signatures that need the issuer's private key. */
const algorithms = ['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`));

/** A name with dots, such as a URL, goes before a path. A text counts as a list of one, and `scope` as its words. */
function valuesOf(payload: JWTPayload, claim: string): string[] {
  const step = (value: unknown, name: string) =>
    isJsonObject(value) && Object.hasOwn(value, name) ? value[name] : undefined;
  const found = step(payload, claim) ?? claim.split('.').reduce<unknown>(step, payload);
  const values = typeof found === 'string' && /^(scope|scp)$/.test(claim) ? found.split(' ') : [found].flat();
  return values.filter((value) => typeof value === 'string');
}

function mapped(values: readonly string[], table: Record<string, string>): string[] {
  return [...new Set(values.flatMap((value) => (Object.hasOwn(table, value) && table[value]) || []))];
}

function identityOf(payload: JWTPayload, provider: OidcProvider): Identity {
  const { claims, revoked } = provider;
  if ([payload.sub, payload.jti].some((id) => id !== undefined && revoked.includes(id)))
    throw new FerruleError('unauthenticated', 'The token was revoked.');
  const name = ExternalId.safeParse(valuesOf(payload, claims.name)[0]).data;
  // A name in parentheses could pass for the auto-approver in the audit trail.
  if (name === undefined || name.startsWith('('))
    throw new FerruleError('unauthenticated', `The token has no usable "${claims.name}" claim.`);
  const [tenant, another] = provider.tenants
    ? mapped(valuesOf(payload, claims.tenant), provider.tenants)
    : [provider.tenant];
  if (tenant === undefined || another !== undefined)
    throw new FerruleError('forbidden', `The token's "${claims.tenant}" claim must name exactly one tenant.`);
  const held = valuesOf(payload, claims.roles);
  const [role, ...more] = Role.options.filter((role) =>
    provider.roles[role].some((value) => held.includes(value)),
  );
  if (!role) throw new FerruleError('forbidden', `The token's "${claims.roles}" claim gives it no role.`);
  const groups = mapped(valuesOf(payload, claims.groups), provider.groups);
  return { tenant, name, roles: [role, ...more], groups };
}

/** Faults of the token, as opposed to a failure to get the issuer's keys. */
function isRefusal(error: unknown): boolean {
  const ofIssuer = [errors.JOSEError.code, errors.JWKSTimeout.code, errors.JWKSInvalid.code];
  return error instanceof errors.JOSEError && !ofIssuer.includes(error.code);
}

/** Checks bearer tokens against the configured providers. Nothing in a token chooses where keys are fetched from. */
export class OidcVerifier {
  private readonly keySets = new SharedCache<KeySet>(100, 3_600_000);

  constructor(private readonly providers: readonly OidcProvider[]) {}

  /** Gives nothing for a credential that is no JWT. */
  async verify(token: string): Promise<Identity | undefined> {
    let claimed: JWTPayload;
    try {
      claimed = decodeJwt(token);
    } catch {
      return undefined;
    }
    const audiences = [claimed.aud].flat();
    const provider = this.providers.find(
      ({ issuer, audience }) => issuer === claimed.iss && audiences.includes(audience),
    );
    if (!provider)
      throw new FerruleError(
        'unauthenticated',
        "The token's issuer and audience are not among `oidc` in ferrule.yaml.",
      );
    return identityOf(await this.verified(token, provider), provider);
  }

  private async verified(token: string, provider: OidcProvider): Promise<JWTPayload> {
    const { issuer, audience, jwksUrl } = provider;
    try {
      const keys = await this.keySets.get(jwksUrl ?? issuer, () => discoverKeys(provider));
      const rules = { issuer, audience, algorithms: [...algorithms, 'EdDSA'], requiredClaims: ['exp'] };
      return (await jwtVerify(token, keys, { ...rules, clockTolerance: 30 })).payload;
    } catch (cause) {
      if (isRefusal(cause))
        throw new FerruleError('unauthenticated', `The token is not valid: ${messageOf(cause)}.`);
      throw new FerruleError('unavailable', `Cannot get the keys of ${issuer}: ${messageOf(cause)}.`, {
        cause,
      });
    }
  }
}
