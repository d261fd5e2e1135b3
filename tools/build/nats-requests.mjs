import { readFile } from 'node:fs/promises';

/**
 * The NATS client cancels each request that has been answered, and so builds an error with a stack that nobody sees.
 * Its version 3.5 only forgets the request, as this has it do, but needs Node 22.
 * @type {import('esbuild').Plugin}
 */
export const forgetAnsweredRequests = {
  name: 'forget-answered-requests',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]nats-core[\\/]lib[\\/]request\.js$/ }, async ({ path }) => {
      const code = await readFile(path, 'utf8');
      const afterReply = /(this\.deferred\.resolve\(msg\);\s*\}\s*)this\.cancel\(\);/;
      if (!afterReply.test(code))
        throw new Error('The NATS client has changed. Is this plugin still needed?');
      return { contents: code.replace(afterReply, '$1this.mux.cancel(this);') };
    });
  },
};
