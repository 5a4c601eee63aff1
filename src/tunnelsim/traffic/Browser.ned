package tunnelsim.traffic;

import tunnelsim.contract.IPayload;

//
// Loads a synthetic page from one server, as HTTP/1.1 does: over several connections that it keeps open, with one
// request at a time on each. It opens a connection only for an object that finds none idle.
//
// The page is a tree. Each entry of `page` is a level, {objects: 10, size: 30kB}, whose objects belong in turn to those
// of the level above, and become known when that one has arrived whole. Parsing and rendering take no time.
//
// With `pages` or `duration` it loads the page again and again, each time with new connections and an empty cache.
//
simple Browser extends Initiator like IPayload
{
    parameters:
        @class(Browser);
        object page = default([{objects: 1, size: 40kB}, {objects: 6, size: 25kB}, {objects: 5, size: 30kB}]);
        double duration @unit(s) = default(inf s); // no page begins later than this after the first
        int pages = default(duration < inf s ? -1 : 1); // -1 for no limit
        double patience @unit(s) = default(pages == 1 ? inf s : 300s); // it gives up a page after this much silence, as Firefox does, and goes on to the next
        volatile double thinkTime @unit(s) = default(1s); // from the end of one page to the start of the next
        int maxConnections = default(6);
        int requestSize @unit(B) = default(400B);
        displayStringTextFormat = default("{status}");
        @signal[loadTime](type=simtime_t);
        @signal[objectLoaded](type=long);
        @signal[connectionOpened](type=bool);
        @statistic[loadTime](title="from the first connect to the last byte of each page"; unit=s; record=last,mean,count,vector?; interpolationmode=none);
        @statistic[bytesRead](title="objects loaded"; source=objectLoaded; unit=B; record=count,sum,vector?; interpolationmode=none);
        @statistic[connectionsOpened](title="connections opened"; source=connectionOpened; record=count);
}
