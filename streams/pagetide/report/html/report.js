for (const figure of document.querySelectorAll("[data-chart]"))
  drawChart(figure, JSON.parse(figure.dataset.chart));
