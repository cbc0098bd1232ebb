// Writes out/draw.js and out/draw.css.
//
// Grafana's libraries depend on 400 packages, with editors and maps among them. package.json lists
// the ones that drawing needs, and here an empty module stands in for each of the others.
import {build} from 'esbuild';
import {readFileSync} from 'node:fs';

const manifest = JSON.parse(readFileSync('package.json'));

const leaveOutUnlisted = {
  name: 'leave-out-unlisted',
  setup(plugin) {
    plugin.onResolve({filter: /^[^./]/}, ({path}) => {
      const name = path.match(/^(@[^/]+\/)?[^/]+/)[0];
      return name in manifest.dependencies ? undefined : {path, namespace: 'empty', sideEffects: false};
    });
    plugin.onLoad({filter: /./, namespace: 'empty'}, () => ({contents: 'module.exports = {};'}));
  },
};

await build({
  entryPoints: ['./draw.jsx'],
  outdir: 'out',
  bundle: true,
  jsx: 'automatic',
  define: {'process.env.NODE_ENV': '"production"', global: 'window'},
  banner: {js: 'var process = {env: {}};'},
  plugins: [leaveOutUnlisted],
  logLevel: 'error',
});
