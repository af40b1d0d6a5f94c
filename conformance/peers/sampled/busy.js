// Works for a moment in compiled code and in Node itself. Then it says so, and waits until its input
// ends.
function fibonacci(n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

let total = 0;
while (process.cpuUsage().user < 400000) {
    total += fibonacci(22) + JSON.stringify({ total }).length;
}
console.log("done", total);
process.stdin.resume();
