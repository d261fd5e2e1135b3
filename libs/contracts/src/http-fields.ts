import { z } from 'zod';

/** Without the restrictions that `HttpUrl` puts on where a tenant's calls go. */
export const AnyHttpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });

export const HttpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http or https URL', abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, 'must not hold a user name or password')
  .refine(
    (url) => !/[{}]/.test(new URL(url).host + new URL(url).search),
    'may have `{name}` only in its path',
  );

const reservedHeaders =
  /^(host|content-length|transfer-encoding|connection|upgrade|expect|keep-alive|idempotency-key|traceparent|ferrule-.*)$/i;
export const HeaderName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,128}$/, 'must be a header name')
  .refine((name) => !reservedHeaders.test(name), 'is a header that Ferrule sets itself');

export const HttpHeaders = z.record(HeaderName, z.string().regex(/^[ -~]*$/, 'must be printable ASCII'));
