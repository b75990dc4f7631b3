// Structs in buffers, by value and in a module's variables.

struct Particle {
  unsigned char kind;
  double mass;
  short charge;
};

struct Scale {
  float factor;
  bool is_negated;
};

struct Job {
  unsigned short count;
  Particle *particles;
  Scale scale;
  long long *total;
};

namespace physics {
__constant__ double unit_masses[3];
__device__ int visits = 100;
static __device__ short bias = 1;
__constant__ Scale correction = {4, false};
} // namespace physics

__device__ float apply(Scale scale, float value) {
  return (scale.is_negated ? -value : value) * scale.factor;
}

__global__ void weigh(char first, Job job, int last) {
  int i = threadIdx.x;
  if (i >= job.count)
    return;
  Particle &particle = job.particles[i];
  particle.mass = apply(physics::correction, apply(job.scale, physics::unit_masses[particle.kind]));
  particle.charge += physics::bias;
  atomicAdd(&physics::visits, 1);
  if (i == 0)
    *job.total = 1000 * first + last;
}
