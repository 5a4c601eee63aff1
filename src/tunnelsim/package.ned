package tunnelsim;

@namespace(tunnelsim);
@license("LGPL-3.0-or-later");
