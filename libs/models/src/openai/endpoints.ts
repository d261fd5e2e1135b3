import { endpointOf, type Target } from '../check-settings.js';

/** The base URL may already end in the operation's path. */
export function completionsEndpoint(settings: Target, usualUrl: string): URL {
  return endpointOf({ ...settings, baseUrl: settings.baseUrl ?? usualUrl }, (base) =>
    base.replace(/(\/chat\/completions)?$/, '/chat/completions'),
  );
}

/** A date selects Azure's deployments API in place of its v1 API. */
export const isDated = (apiVersion: string): boolean => /^\d{4}-/.test(apiVersion);

export function azureEndpoint(
  settings: Target & { apiVersion?: string },
  operation: 'chat/completions' | 'embeddings',
): URL {
  const { model, apiVersion = '' } = settings;
  const api = isDated(apiVersion) ? `deployments/${encodeURIComponent(model)}` : 'v1';
  // The portal shows the endpoint alone, with /openai/v1, or with a deployment's whole path.
  const endpoint = endpointOf(
    settings,
    (base) => `${base.replace(/\/openai(\/(v1|deployments)(\/.*)?)?$/, '')}/openai/${api}/${operation}`,
  );
  if (apiVersion) endpoint.searchParams.set('api-version', apiVersion);
  else endpoint.searchParams.delete('api-version');
  return endpoint;
}
