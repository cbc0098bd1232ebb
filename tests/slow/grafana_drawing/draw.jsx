// Draws a dashboard with Grafana's libraries. The grid and each panel's glue are ours, since they are
// part of Grafana's server. harness/drawing.py has filled in the variables and run the queries.
import {
  FieldConfigOptionsRegistry, ThemeContext, applyFieldOverrides, cacheFieldDisplayNames,
  createTheme, dateTime, getDisplayValueAlignmentFactors, getFieldDisplayValues,
  standardTransformers, standardTransformersRegistry, transformDataFrame,
} from '@grafana/data';
import {BigValue, GlobalStyles, PanelChrome, TimeSeries, VizRepeater} from '@grafana/ui';
import {TableNG} from '@grafana/ui/unstable';
import {createRoot} from 'react-dom/client';
import {lastValueFrom} from 'rxjs';
import {transformV2} from './node_modules/@grafana/prometheus/dist/esm/result_transformer.mjs';
import '@grafana/react-data-grid/lib/styles.css';
import 'uplot/dist/uPlot.min.css';

const COLUMNS = 24, ROW_HEIGHT = 38, GAP = 8; // Grafana's grid.
const theme = createTheme({colors: {mode: 'dark'}});
const asItIs = (text) => text;

const transformers = new Map(Object.values(standardTransformers).map((it) => [it.id, it]));
standardTransformersRegistry.setInit(() =>
  [...transformers].map(([id, it]) => ({id, name: id, transformation: async () => it})));

// What each kind of panel has unless the dashboard says otherwise.
const CUSTOM_DEFAULTS = {
  timeseries: {drawStyle: 'line', lineInterpolation: 'linear', axisPlacement: 'auto'},
  table: {align: 'auto', cellOptions: {type: 'auto'}},
};
const THRESHOLDS = {mode: 'absolute', steps: [{value: -Infinity, color: 'green'}]};

function optionsRegistry({defaults, overrides}) {
  const option = (id, more) => ({id, name: id, path: id, process: asItIs, shouldApply: () => true, ...more});
  const overridden = overrides.flatMap((it) => it.properties.map(({id}) => id));
  const custom = new Set([
    ...Object.keys(defaults.custom).map((key) => `custom.${key}`),
    ...overridden.filter((id) => id.startsWith('custom.')),
  ]);
  return new FieldConfigOptionsRegistry(() => [
    ...['displayName', 'unit', 'noValue', 'color', 'links', 'mappings', 'thresholds'].map((id) => option(id)),
    ...['min', 'max', 'decimals'].map((id) => option(id, {shouldApply: ({type}) => type === 'number'})),
    ...[...custom].map((id) => option(id, {path: id.slice('custom.'.length), isCustom: true})),
  ]);
}

// Turns one of Prometheus's answers into frames, as the server's data source does.
function framesOf(target, {resultType, result}) {
  const {refId, legendFormat} = target;
  if (!result.length) return [{refId, length: 0, fields: [], meta: {custom: {resultType}}}];
  return result.map(({metric, value, values = [value]}) => {
    const legend = legendFormat.replace(/{{(\w+)}}/g, (_, label) => metric[label] ?? '');
    const config = legendFormat === '__auto' ? {} : {displayNameFromDS: legend};
    return {
      refId,
      length: values.length,
      meta: {type: target.instant ? 'numeric-multi' : 'timeseries-multi', custom: {resultType}},
      fields: [
        {name: 'Time', type: 'time', config: {interval: 30e3}, values: values.map(([time]) => time * 1e3)},
        {name: metric.__name__ ?? 'Value', type: 'number', labels: metric, config, values: values.map(([, y]) => +y)},
      ],
    };
  });
}

async function dataOf({type, targets, answers, transformations = [], fieldConfig: {defaults, overrides}}) {
  const frames = targets.flatMap((target, index) => framesOf(target, answers[index]));
  const tables = transformV2({data: frames}, {targets, app: 'dashboard'}, {}).data;
  const data = await lastValueFrom(transformDataFrame(transformations, tables));
  const custom = {...CUSTOM_DEFAULTS[type], ...defaults.custom};
  const fieldConfig = {overrides, defaults: {color: {mode: 'thresholds'}, thresholds: THRESHOLDS, ...defaults, custom}};
  const fieldConfigRegistry = optionsRegistry(fieldConfig);
  return applyFieldOverrides({data, fieldConfig, fieldConfigRegistry, theme, timeZone: 'utc', replaceVariables: asItIs});
}

function Stat({panel: {options, fieldConfig}, data, ...size}) {
  const {reduceOptions} = options;
  const values = getFieldDisplayValues({data, fieldConfig, reduceOptions, theme, replaceVariables: asItIs});
  return (
    <VizRepeater {...size} getValues={() => values} source={data} renderCounter={0} itemSpacing={3} autoGrid
      orientation={options.orientation} getAlignmentFactors={getDisplayValueAlignmentFactors}
      renderValue={({value, ...rest}) => <BigValue {...rest} {...options} value={value.display} theme={theme} />} />
  );
}

function Body({panel, data, range, ...size}) {
  const {type, options, fieldConfig} = panel;
  if (type === 'stat') return <Stat {...{panel, data}} {...size} />;
  if (!data.some((frame) => frame.length))
    return <div style={{...size, display: 'grid', placeItems: 'center'}}>{fieldConfig.defaults.noValue}</div>;
  if (type === 'timeseries')
    return <TimeSeries {...size} frames={data} structureRev={1} timeRange={range} timeZone="utc" legend={options.legend} options={options} />;
  cacheFieldDisplayNames(data);
  return <TableNG {...size} data={data[0]} cellHeight={options.cellHeight} sortBy={options.sortBy} structureRev={1} />;
}

function Cell({panel, data, range}) {
  const {title, type, gridPos: {x, y, w, h}} = panel;
  const column = (innerWidth - GAP) / COLUMNS, width = w * column - GAP, height = h * ROW_HEIGHT - GAP;
  return (
    <div className="panel" data-title={title} style={{position: 'absolute', left: GAP + x * column, top: GAP + y * ROW_HEIGHT, width, height}}>
      {type === 'row' ? <h5 style={{paddingTop: 4}}>{title}</h5> : (
        <PanelChrome {...{title, width, height}} padding={type === 'table' ? 'none' : 'md'}>
          {(width, height) => <Body {...{panel, data, range, width, height}} />}
        </PanelChrome>
      )}
    </div>
  );
}

// Resolves when all is drawn, and rejects if a panel throws.
window.draw = async (panels, start, end) => {
  const from = dateTime(start * 1e3), to = dateTime(end * 1e3), range = {from, to, raw: {from, to}};
  const data = await Promise.all(panels.map((panel) => panel.type === 'row' ? null : dataOf(panel)));
  const show = (element, content) => new Promise((resolve, reject) =>
    createRoot(element, {onUncaughtError: reject}).render(
      <ThemeContext.Provider value={theme}><div ref={() => void resolve()}>{content}</div></ThemeContext.Provider>));
  // Tables measure their text once, so the font comes first.
  await show(document.body.appendChild(document.createElement('div')), <GlobalStyles />);
  const faces = await Promise.all([400, 500].map((weight) => document.fonts.load(`${weight} 14px Inter`)));
  if (!faces.every((loaded) => loaded.length)) throw new Error("Grafana's font is missing");
  const cells = panels.map((panel, index) => <Cell key={index} {...{panel, range}} data={data[index]} />);
  await show(document.getElementById('root'), cells);
  // Graphs and tables measure themselves, and are drawn again.
  await new Promise((resolve) => {
    const watcher = new MutationObserver(() => (isQuiet = false));
    let isQuiet = false;
    watcher.observe(document.body, {subtree: true, childList: true, attributes: true});
    const check = () => {
      if (isQuiet) return resolve(watcher.disconnect());
      isQuiet = true;
      requestAnimationFrame(() => setTimeout(() => requestAnimationFrame(check), 100));
    };
    check();
  });
};
