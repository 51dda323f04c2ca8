// Format numbers.

const grouped = new Intl.NumberFormat("en");

export const number = count => grouped.format(count);
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

// A tie goes to the even digit, as it does in the terminal.
export function percent(fraction) {
  const value = 100 * fraction;
  return (value % 1 === 0.25 ? value - 0.01 : value).toFixed(1);
}
