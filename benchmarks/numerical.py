"""Programs in float64, as scientists and control engineers write them."""

import numpy

from workloads import normal


def doubles(*shape, scale=1.0):
    return normal(*shape, scale=scale).astype(numpy.float64)


def _around(u):
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]


def stencil_in_time(lib, size):
    def step(u, _):
        return lib.at(u)[1:-1, 1:-1].set(0.2 * (u[1:-1, 1:-1] + _around(u))), None

    return lambda u: lib.scan(step, u, length=40)[0], [doubles(700, 700)]


def chain_of_stencils(lib, size):
    """Diffusion of the fourth order, with a limiter on the flux."""

    def diffuse(u, rate):
        laplacian, inner = 4 * u[1:-1, 1:-1] - _around(u), u[1:-1, 1:-1]

        def flux(before, after):
            change = laplacian[after] - laplacian[before]
            return lib.np.where(change * (inner[after] - inner[before]) > 0, 0, change)

        down = flux(numpy.s_[:-1, 1:-1], numpy.s_[1:, 1:-1])
        across = flux(numpy.s_[1:-1, :-1], numpy.s_[1:-1, 1:])
        return u[2:-2, 2:-2] - rate * (down[1:] - down[:-1] + across[:, 1:] - across[:, :-1])

    return diffuse, [doubles(132, 132, 64), doubles(128, 128, 64, scale=0.1)]


def great_circles(lib, size):
    np = lib.np

    def distances(north, east, other_north, other_east):
        across = np.cos(north) * np.cos(other_north) * np.sin((other_east - east) / 2) ** 2
        half = np.sin((other_north - north) / 2) ** 2 + across
        return 2 * np.arctan2(np.sqrt(half), np.sqrt(1 - half))

    return distances, list(doubles(4, 500_000, scale=0.3))


def histogram(lib, size):
    return lambda x: lib.np.histogram(x, 100, (-4.0, 4.0))[0], [doubles(1_000_000)]


def normal_equations(lib, size):
    return lambda a, x: a.T @ (a @ x), [doubles(2000, 2500), doubles(2500)]


FLOAT64 = {
    each.__name__: each
    for each in (stencil_in_time, chain_of_stencils, great_circles, histogram, normal_equations)
}


def cart_pole(np, state, force):
    _, speed, angle, turn = state
    sine, cosine = np.sin(angle), np.cos(angle)
    push = (force[0] + 0.05 * turn**2 * sine) / 1.1
    swing = (9.8 * sine - cosine * push) / (0.5 * (4 / 3 - 0.1 * cosine**2 / 1.1))
    return np.stack([speed, push - 0.05 * swing * cosine / 1.1, turn, swing])


def quadrotor(np, state, thrusts):
    """Its position, velocity, angles and rates."""
    (sa, ca), (sb, cb), (sc, cc) = ((np.sin(state[n]), np.cos(state[n])) for n in (6, 7, 8))
    (vx, vy, vz), (p, q, r), (a, b, c, d) = state[3:6], state[9:], thrusts
    lift = 9.8 + a + b + c + d
    push = [(ca * sb * cc + sa * sc) * lift, (ca * sb * sc - sa * cc) * lift, ca * cb * lift - 9.8]
    turn = [p + (q * sa + r * ca) * sb / cb, q * ca - r * sa, (q * sa + r * ca) / cb]
    spin = [b - d - q * r, (c - a + 2 * p * r) / 2, (a - b + c - d - p * q) / 3]
    return np.stack([vx, vy, vz, *push, *turn, *spin])


def _runge_kutta(np, slope):
    def advance(x, u):
        first = slope(np, x, u)
        second = slope(np, x + 0.005 * first, u)
        third = slope(np, x + 0.005 * second, u)
        fourth = slope(np, x + 0.01 * third, u)
        return x + 0.01 / 6 * (first + 2 * second + 2 * third + fourth)

    return advance


def kalman_filter(slope, states, controls):
    """An extended one, over 100 measurements of half the state."""

    def workload(lib, size):
        np, advance = lib.np, _runge_kutta(lib.np, slope)
        seen, identity = numpy.eye(states)[::2], numpy.eye(states)

        def step(belief, given):
            (x, spread), (u, measured) = belief, given
            jacobian, x = lib.jacfwd(advance)(x, u), advance(x, u)
            spread = jacobian @ spread @ jacobian.T + 0.01 * identity
            noise = seen @ spread @ seen.T + 0.1 * numpy.eye(len(seen))
            gain = np.linalg.solve(noise, seen @ spread).T
            x = x + gain @ (measured - seen @ x)
            return (x, (identity - gain @ seen) @ spread), x

        given = doubles(100, controls, scale=0.1), doubles(100, len(seen), scale=0.1)
        return lambda x, given: lib.scan(step, (x, identity), given)[1], [
            doubles(states, scale=0.1),
            given,
        ]

    return workload


def ilqr_step(slope, states, controls):
    """One backward and one forward pass, over 50 steps."""

    def workload(lib, size):
        np, advance = lib.np, _runge_kutta(lib.np, slope)

        def backward(value, point):
            (gradient, curvature), (x, u, a, b) = value, point
            mixed = b.T @ curvature @ a
            own = numpy.eye(controls) + b.T @ curvature @ b
            shift, gain = -np.linalg.solve(own, u + b.T @ gradient), -np.linalg.solve(own, mixed)
            gradient = x + a.T @ gradient + mixed.T @ shift
            curvature = numpy.eye(states) + a.T @ curvature @ a + mixed.T @ gain
            return (gradient, curvature), (shift, gain)

        def forward(x, point):
            before, u, shift, gain = point
            u = u + shift + gain @ (x - before)
            return advance(x, u), u

        def improve(start, us):
            end, xs = lib.scan(lambda x, u: (advance(x, u), x), start, us)
            a, b = lib.vmap(lib.jacfwd(advance, (0, 1)))(xs, us)
            last = end, numpy.eye(states)
            shifts, gains = lib.scan(backward, last, (xs, us, a, b), reverse=True)[1]
            return lib.scan(forward, start, (xs, us, shifts, gains))[1]

        return improve, [doubles(states, scale=0.1), doubles(50, controls, scale=0.1)]

    return workload


SCALARS = {
    f"{method.__name__} of a {slope.__name__}": method(slope, *sizes)
    for method in (kalman_filter, ilqr_step)
    for slope, *sizes in ((cart_pole, 4, 1), (quadrotor, 12, 4))
}
