/* The exact calibrated birth-death prior and its subtree proposal, for C and whatever can call C.
 *
 * Nodes have the caller's numbers. Arrays of ages have one entry per node; tips are at age 0.
 * Nothing prints, throws or keeps global state, and threads may share a prior. */
#ifndef STEMCROWN_STEMCROWN_H
#define STEMCROWN_STEMCROWN_H

/* NOLINTBEGIN(modernize-use-using): this is C. */
#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* It changes only if a program built for the earlier one would break. */
#define STEMCROWN_API_VERSION 1
int stemcrown_api_version(void);

typedef enum { STEMCROWN_OK = 0, STEMCROWN_FAILED = 1, STEMCROWN_BAD_INPUT = 2 } stemcrown_status;

/* Receives the reason for a failure. The pointer to it may be NULL. */
typedef struct {
  char message[1024];
} stemcrown_error;

/* Its parts multiply. Equal bounds fix the age. */
typedef struct {
  int node;
  double min; /* 0 for none. */
  double max; /* INFINITY for none. */
  /* NULL, or a type of density as in a config, such as "lognormal"; not "mixture". */
  const char* density;
  /* Its parameters in the documented order. Optional ones at the end may be left out. */
  const double* parameters;
  int parameter_count;
} stemcrown_calibration;

/* Rates that hold from from_age back. The first epoch starts at 0, and its survival is the sampling
 * fraction. With no epochs, all ages are equally likely. */
typedef struct {
  double from_age;
  double birth;
  double death;
  double survival;
} stemcrown_epoch;

/* Each call gives a uniform number from 0 to 1. */
typedef double (*stemcrown_uniform)(void* generator);

typedef struct stemcrown_prior stemcrown_prior;

/* parents has -1 for the root. An origin of 0 is none: the root then needs a calibration. */
stemcrown_status stemcrown_prior_create(const int* parents, int node_count,
                                        const stemcrown_calibration* calibrations,
                                        int calibration_count, const stemcrown_epoch* epochs,
                                        int epoch_count, double origin, stemcrown_prior** prior,
                                        stemcrown_error* error);
/* A new prior on the same tree and calibrations. */
stemcrown_status stemcrown_prior_with_rates(const stemcrown_prior* prior,
                                            const stemcrown_epoch* epochs, int epoch_count,
                                            stemcrown_prior** changed, stemcrown_error* error);
void stemcrown_prior_destroy(stemcrown_prior* prior);

/* Normalised for this topology and these rates. -INFINITY for ages that are ruled out. */
stemcrown_status stemcrown_log_density(const stemcrown_prior* prior, const double* ages,
                                       double* log_density, stemcrown_error* error);
/* The joint construction, which also holds while the topology moves. */
stemcrown_status stemcrown_log_joint_density(const stemcrown_prior* prior, const double* ages,
                                             double* log_density, stemcrown_error* error);
/* Each node's mean, and its quantiles node by node. Either array may be NULL. */
stemcrown_status stemcrown_marginals(const stemcrown_prior* prior, double* means,
                                     const double* probabilities, int probability_count,
                                     double* quantiles, stemcrown_error* error);
/* An independent draw of every age. */
stemcrown_status stemcrown_draw(const stemcrown_prior* prior, double* ages,
                                stemcrown_uniform uniform, void* generator, stemcrown_error* error);
/* Redraws the ages at and below an internal node, with one number from the generator for each at
 * most. log_hastings is log q(old | new) - log q(new | old). */
stemcrown_status stemcrown_propose(const stemcrown_prior* prior, int node, double* ages,
                                   stemcrown_uniform uniform, void* generator, double* log_hastings,
                                   stemcrown_error* error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */
#endif
