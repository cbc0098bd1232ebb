// Run `node lock.mjs` after a change to package.json. It writes a package-lock.json with only the
// listed packages and esbuild's program, so that `npm ci` fetches none of their other dependencies.
import {execSync} from 'node:child_process';
import {readFileSync, writeFileSync} from 'node:fs';

const flags = '--package-lock-only --omit-lockfile-registry-resolved --legacy-peer-deps';
execSync(`npm install ${flags} --no-audit --no-fund`, {stdio: 'inherit'});

const lock = JSON.parse(readFileSync('package-lock.json'));
const root = lock.packages[''];
const programs = ['@esbuild/linux-x64', '@esbuild/linux-arm64'];
const entry = (name) => {
  const {version, integrity, license, optional, os, cpu} = lock.packages[`node_modules/${name}`];
  const optionalDependencies = name === 'esbuild' ? Object.fromEntries(programs.map((it) => [it, version])) : undefined;
  return [`node_modules/${name}`, {version, integrity, license, optional, os, cpu, optionalDependencies}];
};
lock.packages = {'': root, ...Object.fromEntries([...Object.keys(root.dependencies), ...programs].map(entry))};
writeFileSync('package-lock.json', JSON.stringify(lock, null, 2) + '\n');
