package tunnelsim.stacks;

//
// A ~MessageReceiver as an application.
//
module MessageServer extends Stack
{
    parameters:
        @display("i=block/sink");
        payload.typename = "MessageReceiver";
}
