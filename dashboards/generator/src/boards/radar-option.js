// The body of a function that the Business Charts plugin calls with `context`.
const { colors } = context.grafana.theme;

const tags = context.panel.data.series
  .flatMap((frame) => frame.fields)
  .filter((field) => field.labels?.tag !== undefined)
  .map((field) => ({ name: field.labels.tag, count: Math.round(field.values[0]) }))
  .sort((a, b) => b.count - a.count);

if (tags.length === 0) {
  const textStyle = { color: colors.text.secondary, fontWeight: 'normal' };
  const title = { text: 'No tagged task was rejected', left: 'center', top: 'middle', textStyle };
  return { backgroundColor: 'transparent', title };
}

const label = ({ name, count }) => {
  const letters = [...name];
  const short = letters.length > 28 ? `${letters.slice(0, 27).join('')}…` : name;
  return `${short}\n${count.toLocaleString('en-US')}`;
};
const axes = tags.map((tag) => ({ name: label(tag), count: tag.count }));
// With fewer than three axes there is no shape to see.
while (axes.length < 3) axes.push({ name: '', count: 0 });

// The five rings are a round number apart.
const fifth = Math.max(axes[0].count / 5, 1);
const power = 10 ** Math.floor(Math.log10(fifth));
const ring = power * [1, 2, 3, 5, 10].find((factor) => factor * power >= fifth);

const grid = { lineStyle: { color: colors.border.medium } };
return {
  backgroundColor: 'transparent',
  radar: {
    // One scale for all axes, or every tag would look as bad as the worst.
    indicator: axes.map(({ name }) => ({ name, min: 0, max: 5 * ring })),
    radius: '68%',
    axisName: { color: colors.text.primary, fontSize: 14, lineHeight: 18 },
    axisLine: grid,
    splitLine: grid,
    splitArea: { show: false },
  },
  series: [
    {
      type: 'radar',
      color: colors.error.main,
      areaStyle: { opacity: 0.3 },
      data: [{ value: axes.map(({ count }) => count) }],
    },
  ],
};
