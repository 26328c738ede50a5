// shares.cjs CPU_MILLISECONDS: heavy does three quarters of the work, under firstCaller.

/** @param {number} count */
function heavy(count) {
  let x = 0;
  for (let i = 0; i < count; i++) x = (x * 31 + i) % 1009; // heavy's line
  return x;
}

/** @param {number} count */
function light(count) {
  let x = 0;
  for (let i = 0; i < count; i++) x = (x * 31 + i) % 1009;
  return x;
}

function firstCaller() {
  return heavy(300000) + 1;
}

function secondCaller() {
  return light(100000) + 1;
}

function shares() {
  let sum = 0;
  const end = process.cpuUsage().user + Number(process.argv[2]) * 1000;
  while (process.cpuUsage().user < end) sum += firstCaller() + secondCaller();
  return sum;
}

console.log(shares());
