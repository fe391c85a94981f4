// Made from static/js/retracing.js by `make bundles`.
var a=location.pathname;addEventListener("popstate",()=>document.body.dataset.conversation||location.pathname===a||location.reload());
