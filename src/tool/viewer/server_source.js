"use strict";
// Asks `unitrace view` for the data. FileSource answers the same questions.

class ServerSource {
  async request(name, query) {
    const response = await fetch(name, { method: "POST", body: JSON.stringify(query) }).catch(
      () => {
        throw new Error("The viewer does not answer. Is “unitrace view” still running?");
      },
    );
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  async ask(name, query) {
    return (await this.request(name, query)).json();
  }

  // Gives a list of lanes for each request. A row shows their mean.
  async lanes(query) {
    return decodeLanes(await this.ask("lanes", query), query.cell).map((lane) => [lane]);
  }

  async messages(query) {
    return decodeMessages(await this.ask("messages", query));
  }

  async series(query) {
    return (await this.ask("series", query)).map(decodeSeries);
  }

  async sums(query) {
    return decodeSums(await this.ask("sums", query), query.locations);
  }

  // The first call of one of the query's rows.
  next(query) {
    return this.ask("next", query);
  }

  sourceLines(place) {
    return this.ask("source", { place });
  }

  async page(query) {
    return (await this.request("page", query)).blob();
  }
}
