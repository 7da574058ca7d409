// Vectors, poses as [x, y, z, qx, qy, qz, qw], and a camera that orbits a point.

export const HERE = [0, 0, 0, 0, 0, 0, 1];
export const add = (a, b) => [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
export const scale = (a, k) => [a[0] * k, a[1] * k, a[2] * k];
export const sub = (a, b) => add(a, scale(b, -1));
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
export const distance = (a, b) => Math.hypot(...sub(a, b));

export function placed(pose, point) {
  const axis = pose.slice(3, 6);
  const twist = add(cross(axis, point), scale(point, pose[6]));
  return add(pose, add(point, scale(cross(axis, twist), 2)));
}

export function between(a, b, share) {
  const sign = a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] < 0 ? -1 : 1;
  const mixed = a.map((value, i) => value + ((i < 3 ? b[i] : sign * b[i]) - value) * share);
  const size = Math.hypot(...mixed.slice(3));
  return mixed.map((value, i) => (i < 3 ? value : value / size));
}

export class Camera {
  yaw = 0.4;
  pitch = 0.42;
  zoom = 1;
  target = [0, 0, 0];
  radius = 1; // of what must be in view

  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = Math.min(1.55, Math.max(-0.2, this.pitch + pitch));
  }

  closer(factor) {
    this.zoom = Math.min(8, Math.max(0.4, this.zoom * factor));
  }

  view(width, height) {
    const [flat, up] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    const back = [flat * Math.cos(this.yaw), flat * Math.sin(this.yaw), up];
    const right = [-Math.sin(this.yaw), Math.cos(this.yaw), 0];
    const range = 4 * this.radius;
    const focal = 2.25 * this.zoom * Math.min(width, 1.35 * height); // in pixels
    const eye = add(this.target, scale(back, range));
    const axes = [right, cross(back, right), back];
    const project = (point) => {
      const [x, y, z] = axes.map((axis) => dot(axis, sub(point, eye)));
      const near = focal / Math.max(-z, 0.01);
      return [width / 2 + x * near, height / 2 - y * near];
    };
    return { eye, axes, range, lens: [(2 * focal) / width, (2 * focal) / height], project };
  }
}
