"use strict";
// Where the data comes from, and how the views wait for it.

const source = report.isServed ? new ServerSource() : new FileSource();
let tasksUnderWay = 0;

async function whileBusy(task) {
  document.body.setAttribute("aria-busy", ++tasksUnderWay > 0);
  try {
    return await task();
  } catch (error) {
    showProblem(error.message);
    if (error.name !== "Error") throw error;
  } finally {
    document.body.setAttribute("aria-busy", --tasksUnderWay > 0);
  }
}

// Gives a function that has the task run soon. Calls during a run lead to one more run, so the
// last state is always shown, and a slow server gets no queue.
function coalesced(task, pause = () => Promise.resolve()) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    await whileBusy(async () => {
      while (isWanted) {
        await pause();
        isWanted = false;
        await task();
      }
    }).finally(() => (isRunning = false));
  };
}

const nextFrame = () => new Promise(requestAnimationFrame);
const shortly = () => new Promise((resolve) => setTimeout(resolve, 120));
