// Stands for any library that only has to load, and for one that lacks every symbol.
extern "C" int fake_empty() { return 0; }
