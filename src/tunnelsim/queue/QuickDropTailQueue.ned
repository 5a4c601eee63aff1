package tunnelsim.queue;

import inet.queueing.queue.DropTailQueue;

//
// INET's drop-tail queue. It saves CPU time by leaving out what only Qtenv and listeners would notice, if there are none.
//
simple QuickDropTailQueue extends DropTailQueue
{
    parameters:
        @class(QuickDropTailQueue);
}
