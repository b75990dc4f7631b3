#include "rows.h"

#define UNARY(name) put(parts == 2 ? name##2(x) : name##4(x))
#define BINARY(name) put(parts == 2 ? name##2(x, y) : name##4(x, y))

__global__ void compute(void *results, unsigned *distances, const void *xs, const void *ys,
                        int parts) {
  const unsigned x = mine<unsigned>(xs), y = mine<unsigned>(ys);
  Rows<unsigned> put(results);
  UNARY(__vabs);
  UNARY(__vabsss);
  UNARY(__vneg);
  UNARY(__vnegss);
  BINARY(__vadd);
  BINARY(__vaddss);
  BINARY(__vaddus);
  BINARY(__vsub);
  BINARY(__vsubss);
  BINARY(__vsubus);
  BINARY(__vhaddu);
  BINARY(__vavgs);
  BINARY(__vavgu);
  BINARY(__vabsdiffs);
  BINARY(__vabsdiffu);
  BINARY(__vmins);
  BINARY(__vminu);
  BINARY(__vmaxs);
  BINARY(__vmaxu);
  BINARY(__vcmpeq);
  BINARY(__vcmpne);
  BINARY(__vcmplts);
  BINARY(__vcmpltu);
  BINARY(__vcmples);
  BINARY(__vcmpleu);
  BINARY(__vcmpgts);
  BINARY(__vcmpgtu);
  BINARY(__vcmpges);
  BINARY(__vcmpgeu);
  BINARY(__vseteq);
  BINARY(__vsetne);
  BINARY(__vsetlts);
  BINARY(__vsetltu);
  BINARY(__vsetles);
  BINARY(__vsetleu);
  BINARY(__vsetgts);
  BINARY(__vsetgtu);
  BINARY(__vsetges);
  BINARY(__vsetgeu);
  put = Rows<unsigned>(distances);
  BINARY(__vsads);
  BINARY(__vsadu);
}
