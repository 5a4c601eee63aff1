package tunnelsim.queue;

import inet.queueing.filter.RedDropper;

//
// INET's ~RedDropper, which would drop an IPv6 packet that it should mark.
//
simple MarkingRedDropper extends RedDropper
{
    parameters:
        @class(MarkingRedDropper);
}
