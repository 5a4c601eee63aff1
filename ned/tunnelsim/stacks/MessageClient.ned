package tunnelsim.stacks;

//
// A ~MessageSender as an application.
//
module MessageClient extends Stack
{
    parameters:
        string startAfter = default(""); // connect when this module is ready
        @display("i=block/source");
        payload.typename = "MessageSender";
        payload.startAfter = default(this.startAfter);
}
