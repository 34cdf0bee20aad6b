CXXFLAGS += -O2 -fPIC

all: libcodecs.a librot13.a libcodecs.so librot13.so

lib%.a: %.o
	$(AR) rcs $@ $^

lib%.so: %.o
	$(CXX) -shared -Wl,-soname,$@ -o $@ $^

librot13.so: libcodecs.so
