package stemcrown.beast;

import beast.base.util.Randomizer;

/**
 * What the sequences say of one branch's log length x, learned from the chain itself, since BEAST's
 * likelihood shows no slopes. It is taken for that of a count: events x - sites exp(x).
 *
 * <p>Given all else, the clock makes x normal, with a slope of -pull. The posterior's slope has a mean
 * of 0, and a covariance of -1 with x (Stein's identities). Those two equations give the count.
 */
final class BranchEvidence {
    static final int SIZE = 7;
    private static final int SEEN = 0;
    private static final int LOG_LENGTH = 1;
    private static final int LENGTH = 2;
    private static final int PULL = 3;
    private static final int LENGTH_WITH_LOG = 4;
    private static final int PULL_WITH_LOG = 5;
    private static final int SEEN_BY_LAST_CENSUS = 6;
    private static final int ENOUGH = 30;
    private static final double WIDENING = 1.05;

    /** Means and covariances, which forget the start of the run. */
    final double[] moments;

    BranchEvidence(double[] moments) {
        this.moments = moments;
    }

    boolean isKnown() {
        return moments[SEEN] >= ENOUGH && moments[LENGTH_WITH_LOG] > 0;
    }

    /** How often it has been seen since it was last asked. */
    double census() {
        double lately = moments[SEEN] - moments[SEEN_BY_LAST_CENSUS];
        moments[SEEN_BY_LAST_CENSUS] = moments[SEEN];
        return lately;
    }

    void observe(double x, double clockMean, double clockPrecision) {
        double weight = 3 / (moments[SEEN]++ + 3);
        double ofLog = follow(LOG_LENGTH, x, weight);
        double ofLength = follow(LENGTH, Math.exp(x), weight);
        double ofPull = follow(PULL, clockPrecision * (x - clockMean), weight);
        follow(LENGTH_WITH_LOG, (1 - weight) * ofLength * ofLog, weight);
        follow(PULL_WITH_LOG, (1 - weight) * ofPull * ofLog, weight);
    }

    private double follow(int moment, double value, double weight) {
        double deviation = value - moments[moment];
        moments[moment] += weight * deviation;
        return deviation;
    }

    /** A new log length, and log q(old) - log q(new). */
    record Draw(double x, double logRatio) {}

    /** From the normal approximation of the count times the clock, which does not depend on x. */
    Draw redraw(double x, double clockMean, double clockPrecision) {
        double sites = Math.max(0, 1 - moments[PULL_WITH_LOG]) / moments[LENGTH_WITH_LOG];
        double events = sites * moments[LENGTH] + moments[PULL];
        double peak = moments[LOG_LENGTH];
        double precision = clockPrecision;
        for (int i = 0; i < 4; i++) {
            double expected = sites * Math.exp(peak);
            precision = expected + clockPrecision;
            peak += Math.min(1, (events - expected - clockPrecision * (peak - clockMean)) / precision);
        }
        double sd = WIDENING / Math.sqrt(precision);
        double score = Randomizer.nextGaussian();
        return new Draw(peak + sd * score, (score * score - Math.pow((x - peak) / sd, 2)) / 2);
    }
}
